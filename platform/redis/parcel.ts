// Many messages in one buffer, which crosses threads and reaches Redis in one piece. Each is its topic and then its
// payload, both after their length in four bytes.

export type Message = [topic: string, payload: Uint8Array];

const LENGTH_BYTES = 4;

export function packParcel(messages: readonly Message[]): Buffer {
  let size = 0;
  for (const [topic, payload] of messages) size += 2 * LENGTH_BYTES + Buffer.byteLength(topic) + payload.length;
  const parcel = Buffer.allocUnsafeSlow(size);
  let at = 0;
  for (const [topic, payload] of messages) {
    const topicBytes = parcel.write(topic, at + LENGTH_BYTES);
    at = parcel.writeUInt32BE(topicBytes, at) + topicBytes;
    at = parcel.writeUInt32BE(payload.length, at);
    parcel.set(payload, at);
    at += payload.length;
  }
  return parcel;
}

/** Gives the messages whose topic is wanted. */
export function* unpackParcel(parcel: Buffer, isWanted: (topic: string) => boolean): Generator<[string, Buffer]> {
  for (let at = 0; at < parcel.length; ) {
    const topicEnd = at + LENGTH_BYTES + parcel.readUInt32BE(at);
    const topic = parcel.toString('utf8', at + LENGTH_BYTES, topicEnd);
    at = topicEnd + LENGTH_BYTES + parcel.readUInt32BE(topicEnd);
    if (isWanted(topic)) yield [topic, parcel.subarray(topicEnd + LENGTH_BYTES, at)];
  }
}

/** Lua for Redis. Its arguments are what goes before each topic, what goes before each payload, and the parcel. */
export const PUBLISH_PARCEL = `
  local parcel, at = ARGV[3], 1
  while at <= #parcel do
    local topic, payload
    topic, payload, at = struct.unpack('>I4c0I4c0', parcel, at)
    redis.call('PUBLISH', ARGV[1] .. topic, ARGV[2] .. payload)
  end`;
