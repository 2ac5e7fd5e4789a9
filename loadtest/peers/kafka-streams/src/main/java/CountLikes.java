import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.processor.api.Processor;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.state.KeyValueStore;
import org.apache.kafka.streams.state.Stores;

/** Counts each user's like once, exactly once, and passes on "count user" under the comment's id. */
public class CountLikes implements Processor<String, byte[], String, String> {
  private static final byte[] PRESENT = {1};
  private static final String WRITE = """
      with liked as (insert into likes select * from unnest(?::text[], ?::text[]) on conflict do nothing)
      update comment_ranks set likes = counted.likes from unnest(?::text[], ?::bigint[]) as counted(id, likes)
      where comment_ranks.id = counted.id and comment_ranks.likes < counted.likes""";
  private ProcessorContext<String, String> context;
  private KeyValueStore<String, byte[]> likers;
  private KeyValueStore<String, Long> counts;

  @Override
  public void init(ProcessorContext<String, String> context) {
    this.context = context;
    likers = context.getStateStore("likers");
    counts = context.getStateStore("counts");
  }

  @Override
  public void process(Record<String, byte[]> record) {
    Like like = Like.read(record.value());
    if (like == null || likers.putIfAbsent(like.commentId() + "/" + like.userId(), PRESENT) != null) return;
    Long before = counts.get(like.commentId());
    long count = before == null ? 1 : before + 1;
    counts.put(like.commentId(), count);
    context.forward(record.withKey(like.commentId()).withValue(count + " " + like.userId()));
  }

  private static void bind(PreparedStatement write, ConsumerRecords<String, String> records) throws SQLException {
    List<String> commentIds = new ArrayList<>(), userIds = new ArrayList<>();
    Map<String, Long> counts = new HashMap<>();
    for (var record : records) {
      int space = record.value().indexOf(' ');
      commentIds.add(record.key());
      userIds.add(record.value().substring(space + 1));
      counts.put(record.key(), Long.parseLong(record.value(), 0, space, 10));
    }
    write.setObject(1, commentIds.toArray(String[]::new));
    write.setObject(2, userIds.toArray(String[]::new));
    write.setObject(3, counts.keySet().toArray(String[]::new));
    write.setObject(4, counts.values().toArray(Long[]::new));
  }

  public static void main(String[] arguments) throws Exception {
    var text = Serdes.String();
    // The input is keyed by thread, so nothing is repartitioned. The cache merges a commit's writes of one count.
    Topology topology = new Topology()
        .addSource("inbox", text.deserializer(), Serdes.ByteArray().deserializer(), Peer.INPUT)
        .addProcessor("count", CountLikes::new, "inbox")
        .addStateStore(Stores.keyValueStoreBuilder(Stores.persistentKeyValueStore("likers"), text, Serdes.ByteArray()), "count")
        .addStateStore(
            Stores.keyValueStoreBuilder(Stores.inMemoryKeyValueStore("counts"), text, Serdes.Long()).withCachingEnabled(), "count")
        .addSink("counted", Peer.COUNTED, text.serializer(), text.serializer(), "count");
    Peer.run(topology, WRITE, CountLikes::bind);
  }
}
