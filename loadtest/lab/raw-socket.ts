import { once } from 'node:events';
import { connect, type Socket } from 'node:net';

const shared = Buffer.allocUnsafe(256 * 1024);

/**
 * A TCP connection that reads without streams or copies, so that a generator stays light. `take` gets the bytes that
 * have not been used yet, which it must not keep, and gives the length of the first whole message, or 0 if there is none.
 */
export async function connectRaw(url: string, take: (bytes: Buffer) => number): Promise<Socket> {
  const { hostname: host, port } = new URL(url);
  let rest: Buffer | undefined;
  function callback(length: number): boolean {
    let bytes = rest ? Buffer.concat([rest, shared.subarray(0, length)]) : shared.subarray(0, length);
    for (let used = 1; used > 0 && bytes.length > 0; bytes = bytes.subarray(used)) used = take(bytes);
    rest = bytes.length > 0 ? Buffer.from(bytes) : undefined;
    return true;
  }
  const socket = connect({ host, port: Number(port), noDelay: true, onread: { buffer: shared, callback } });
  await once(socket, 'connect');
  return socket;
}

/** In seconds, of this process. */
export function ownCpuSeconds(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1e6;
}
