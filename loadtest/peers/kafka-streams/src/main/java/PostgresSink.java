import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.serialization.StringDeserializer;

/** One statement for each poll of committed records. Counts are absolute, so writing a batch again changes nothing. */
class PostgresSink {
  private static final String WRITE = """
      with liked as (insert into likes select * from unnest(?::text[], ?::text[]) on conflict do nothing)
      update comment_ranks set likes = counted.likes from unnest(?::text[], ?::bigint[]) as counted(id, likes)
      where comment_ranks.id = counted.id and comment_ranks.likes < counted.likes""";

  static void run(String brokers, String topic, String databaseUrl) throws SQLException {
    Map<String, Object> settings = Map.of(
        "bootstrap.servers", brokers,
        "group.id", topic,
        "isolation.level", "read_committed",
        "auto.offset.reset", "earliest",
        "enable.auto.commit", false,
        "max.poll.records", 50_000);
    try (var consumer = new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer());
        var database = DriverManager.getConnection(databaseUrl);
        var write = database.prepareStatement(WRITE)) {
      consumer.subscribe(List.of(topic));
      while (true) {
        List<String> commentIds = new ArrayList<>(), userIds = new ArrayList<>();
        Map<String, Long> counts = new HashMap<>();
        for (var record : consumer.poll(Duration.ofSeconds(1))) {
          int space = record.value().indexOf(' ');
          commentIds.add(record.key());
          userIds.add(record.value().substring(space + 1));
          counts.put(record.key(), Long.parseLong(record.value(), 0, space, 10));
        }
        if (counts.isEmpty()) continue;
        write.setObject(1, commentIds.toArray(String[]::new));
        write.setObject(2, userIds.toArray(String[]::new));
        write.setObject(3, counts.keySet().toArray(String[]::new));
        write.setObject(4, counts.values().toArray(Long[]::new));
        write.executeUpdate();
        consumer.commitAsync();
      }
    }
  }
}
