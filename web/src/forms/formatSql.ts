import { formatDialect, mysql, postgresql } from 'sql-formatter';

export function formatSql(sql: string, protocol: string | undefined): string {
  // A system without SQL describes its tables in JSON, whose numbers a round trip could change.
  if (sql.trimStart().startsWith('{')) return sql;
  const dialect = protocol === 'mysql' || protocol === 'streamload' ? mysql : postgresql;
  return formatDialect(sql, { dialect, keywordCase: 'preserve' });
}
