from ..cases import TARGET_TABLE, Engine, Target
from ..workloads import CHANGE_TIME
from .mover import CORES, Job, Launch, NotMeasured, Peer, shard_notes


class Apitap(Peer):
    name = package = "apitap"

    def launch(self, job: Job) -> Launch:
        case = job.case
        to_postgresql = case.target_engine == Engine.POSTGRESQL
        if not to_postgresql and not job.local_infile:
            raise NotMeasured("needs local_infile")
        has_integer_cursor = case.workload.has_integer_key and case.workload.shards == 1
        notes = shard_notes(case)
        options = {"mode": "replace"}
        if case.target == Target.UPSERT:
            if not to_postgresql:
                raise NotMeasured("upserts only into PostgreSQL")
            # It upserts only the rows past the target's highest cursor, and every source row is past this one.
            options = {"mode": "merge", "cursor": CHANGE_TIME}
        elif case.target == Target.BARE and to_postgresql and has_integer_cursor:
            options = {"mode": "append"}
        elif case.target != Target.NEW:
            notes.append("swaps in a new table")
        elif to_postgresql and case.workload.shards == 1:
            # A first merge is a replace that also creates the primary key.
            options = {"mode": "merge"} if has_integer_cursor else {"mode": "merge", "cursor": CHANGE_TIME}
        tables = {"table": case.workload.relation, "dest_table": TARGET_TABLE}
        command = self.script(src=job.source_url, dst=job.target_url, parallel=CORES, **tables, **options)
        return Launch(command, notes=notes)
