import static java.util.Map.entry;

import java.util.Map;
import java.util.Properties;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.processor.api.Processor;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.state.KeyValueStore;
import org.apache.kafka.streams.state.Stores;

/** Counts each user's like once, exactly once, and passes on "count user" under the comment's id. */
public class CountLikes implements Processor<String, byte[], String, String> {
  private static final byte[] PRESENT = {1};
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

  public static void main(String[] arguments) throws Exception {
    Map<String, String> env = System.getenv();
    String brokers = env.get("KAFKA_BROKERS"), name = env.get("APPLICATION_ID"), counted = name + "-counted";
    var text = Serdes.String();
    // The input is keyed by thread, so nothing is repartitioned. The cache merges a commit's writes of one count.
    Topology topology = new Topology()
        .addSource("inbox", text.deserializer(), Serdes.ByteArray().deserializer(), env.get("KAFKA_TOPIC"))
        .addProcessor("count", CountLikes::new, "inbox")
        .addStateStore(Stores.keyValueStoreBuilder(Stores.persistentKeyValueStore("likers"), text, Serdes.ByteArray()), "count")
        .addStateStore(
            Stores.keyValueStoreBuilder(Stores.inMemoryKeyValueStore("counts"), text, Serdes.Long()).withCachingEnabled(), "count")
        .addSink("counted", counted, text.serializer(), text.serializer(), "count");

    Properties settings = new Properties();
    settings.putAll(Map.ofEntries(
        entry("application.id", name),
        entry("bootstrap.servers", brokers),
        entry("state.dir", env.get("STATE_DIR")),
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
    PostgresSink.run(brokers, counted, env.get("JDBC_URL"));
  }
}
