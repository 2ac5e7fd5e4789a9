import static java.util.Map.entry;

import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.Topology;

/** Runs a topology exactly once, and writes what it puts into COUNTED to Postgres. */
class Peer {
  private static final Map<String, String> ENV = System.getenv();
  private static final String BROKERS = ENV.get("KAFKA_BROKERS"), NAME = ENV.get("APPLICATION_ID");
  static final String INPUT = ENV.get("KAFKA_TOPIC"), COUNTED = NAME + "-counted";

  interface Binder {
    void bind(PreparedStatement write, ConsumerRecords<String, String> records) throws SQLException;
  }

  static void run(Topology topology, String sql, Binder binder) throws SQLException {
    Properties settings = new Properties();
    settings.putAll(Map.ofEntries(
        entry("application.id", NAME),
        entry("bootstrap.servers", BROKERS),
        entry("state.dir", ENV.get("STATE_DIR")),
        entry("processing.guarantee", "exactly_once_v2"),
        // Five times the default, and still within the second in which Hubbub shows a like.
        entry("commit.interval.ms", 500),
        // One core is left for the sink and Postgres.
        entry("num.stream.threads", Math.max(1, Runtime.getRuntime().availableProcessors() - 1)),
        entry("statestore.cache.max.bytes", 64 << 20),
        entry("consumer.max.poll.records", 5000),
        entry("producer.transaction.timeout.ms", 60_000),
        entry("producer.batch.size", 256 << 10),
        entry("producer.compression.type", "lz4")));
    KafkaStreams streams = new KafkaStreams(topology, settings);
    streams.setStateListener((state, before) -> {
      if (state == KafkaStreams.State.RUNNING) System.out.println("running");
      if (state == KafkaStreams.State.ERROR) Runtime.getRuntime().halt(1);
    });
    streams.start();
    writeRows(sql, binder);
  }

  /** One statement for each poll of committed records. Counts are absolute, so writing a batch again changes nothing. */
  private static void writeRows(String sql, Binder binder) throws SQLException {
    Map<String, Object> settings = Map.of(
        "bootstrap.servers", BROKERS,
        "group.id", COUNTED,
        "isolation.level", "read_committed",
        "auto.offset.reset", "earliest",
        "enable.auto.commit", false,
        "max.poll.records", 50_000);
    try (var consumer = new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer());
        var database = DriverManager.getConnection(ENV.get("JDBC_URL"));
        var write = database.prepareStatement(sql)) {
      consumer.subscribe(List.of(COUNTED));
      while (true) {
        var records = consumer.poll(Duration.ofSeconds(1));
        if (records.isEmpty()) continue;
        binder.bind(write, records);
        write.executeUpdate();
        consumer.commitAsync();
      }
    }
  }
}
