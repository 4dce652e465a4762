import io.debezium.connector.jdbc.JdbcSinkConnectorTask;
import io.debezium.embedded.Connect;
import io.debezium.engine.ChangeEvent;
import io.debezium.engine.DebeziumEngine;
import java.io.FileReader;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.source.SourceRecord;

/**
 * Debezium's embedded engine, feeding Debezium's JDBC sink without Kafka or any serialisation in between.
 * Arguments: the engine's properties, the sink's, and the number of changes after which to stop.
 */
public class Drain {
  private static long applied = 0;

  public static void main(String[] arguments) throws Exception {
    long wanted = Long.parseLong(arguments[2]);
    Map<String, String> sinkSettings = new HashMap<>();
    read(arguments[1]).forEach((name, value) -> sinkSettings.put((String) name, (String) value));
    JdbcSinkConnectorTask sink = new JdbcSinkConnectorTask();
    sink.start(sinkSettings);

    CompletableFuture<Throwable> outcome = new CompletableFuture<>();
    DebeziumEngine<ChangeEvent<SourceRecord, SourceRecord>> engine = DebeziumEngine.create(Connect.class)
        .using(read(arguments[0]))
        .using((success, message, error) -> outcome.complete(new IllegalStateException(message, error)))
        .notifying((events, committer) -> {
          List<SinkRecord> records = new ArrayList<>();
          for (var event : events) {
            SourceRecord change = event.value();
            if (!change.topic().endsWith(".followed")) continue;
            records.add(new SinkRecord(
                change.topic(), 0, change.keySchema(), change.key(), change.valueSchema(), change.value(), applied++));
          }
          sink.put(records);
          committer.markProcessed(events.get(events.size() - 1));
          committer.markBatchFinished();
          if (applied >= wanted) outcome.complete(null);
        })
        .build();
    new Thread(engine).start();
    Throwable failure = outcome.get();
    if (failure != null) {
      failure.printStackTrace();
    } else if (wanted == 0) {
      engine.close(); // saves the position; after a drain that would only add to the time
    }
    Runtime.getRuntime().halt(failure == null ? 0 : 1);
  }

  private static Properties read(String path) throws Exception {
    Properties properties = new Properties();
    try (FileReader file = new FileReader(path)) {
      properties.load(file);
    }
    return properties;
  }
}
