import java.io.IOException;
import java.io.UncheckedIOException;
import org.msgpack.core.MessagePack;
import org.msgpack.core.MessageUnpacker;

/** What the peer needs of one of Hubbub's envelopes. Everything else in it is skipped without being built. */
record Like(String commentId, String userId) {
  /** Null for any other event. */
  static Like read(byte[] envelope) {
    try (MessageUnpacker in = MessagePack.newDefaultUnpacker(envelope)) {
      String message = null, commentId = null, userId = null;
      for (int left = in.unpackMapHeader(); left > 0; left--) {
        switch (in.unpackString()) {
          case "message" -> message = in.unpackString();
          case "payload" -> commentId = readId(in);
          case "caller" -> userId = readId(in);
          default -> in.skipValue();
        }
      }
      return "like".equals(message) ? new Like(commentId, userId) : null;
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
  }

  private static String readId(MessageUnpacker in) throws IOException {
    String id = null;
    if (in.tryUnpackNil()) return null;
    for (int left = in.unpackMapHeader(); left > 0; left--) {
      if (in.unpackString().equals("id")) id = in.unpackString();
      else in.skipValue();
    }
    return id;
  }
}
