import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.kstream.Produced;
import org.apache.kafka.streams.kstream.TimeWindows;
import org.apache.kafka.streams.state.Stores;

/** Counts JSON records by key and minute, exactly once, and passes on each new count under "key start". */
public class CountViews {
  private static final JsonFactory JSON = new JsonFactory();
  private static final Duration SIZE = Duration.ofMinutes(1), GRACE = Duration.ofSeconds(1);
  private static final String WRITE = """
      insert into view_counts
      select split_part(name, ' ', 1), split_part(name, ' ', 2)::bigint, count from unnest(?::text[], ?::bigint[]) as given(name, count)
      on conflict (room, start) do update set count = excluded.count""";

  /** It stops at the one field that it needs, and builds nothing. */
  private static long timeOf(byte[] value) {
    try (JsonParser parser = JSON.createParser(value)) {
      while (parser.nextToken() != null) if ("at".equals(parser.currentName())) return parser.nextLongValue(-1);
      return -1;
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
  }

  private static void bind(PreparedStatement write, ConsumerRecords<String, String> records) throws SQLException {
    Map<String, Long> counts = new HashMap<>();
    for (var record : records) counts.put(record.key(), Long.parseLong(record.value()));
    write.setObject(1, counts.keySet().toArray(String[]::new));
    write.setObject(2, counts.values().toArray(Long[]::new));
  }

  public static void main(String[] arguments) throws Exception {
    var text = Serdes.String();
    var builder = new StreamsBuilder();
    // The store is in memory, and its cache merges a commit's changes to one count.
    builder
        .stream(Peer.INPUT, Consumed.with(text, Serdes.ByteArray()).withTimestampExtractor((record, last) -> timeOf((byte[]) record.value())))
        .groupByKey()
        .windowedBy(TimeWindows.ofSizeAndGrace(SIZE, GRACE))
        .count(Materialized.as(Stores.inMemoryWindowStore("counts", SIZE.plus(GRACE), SIZE, false)))
        .toStream()
        .map((key, count) -> KeyValue.pair(key.key() + " " + key.window().start(), count.toString()))
        .to(Peer.COUNTED, Produced.with(text, text));
    Peer.run(builder.build(), WRITE, CountViews::bind);
  }
}
