import { fileURLToPath } from 'node:url';
import { ServerProcess } from '../lab/server-process.ts';

export const PEERS_FOLDER = fileURLToPath(new URL('../peers/', import.meta.url));

/** Runs `use` while one of the peers' scripts serves. */
export async function withPeer<Result>(
  name: string,
  env: Record<string, string>,
  use: (peer: ServerProcess) => Promise<Result>,
): Promise<Result> {
  const peer = new ServerProcess(env, PEERS_FOLDER, [`${name}.js`]);
  try {
    await peer.start();
    return await use(peer);
  } finally {
    await peer.stop('SIGKILL');
  }
}
