// The entry of the process that runs a model. The runtime computes on the thread that calls it, and is native code,
// so here it can neither stall a worker's actors nor take the node down.
import { modelFiles } from './files.ts';
import type { Meaning } from './meaning.ts';
import { loadRuntime, openNetwork } from './network.ts';

export interface Answer {
  fingerprint: string;
  meanings: Meaning[];
  /** Of this process so far. */
  cpuMs: number;
}

/** Each batch of texts gets one answer or one error, in order. */
export type Notice = { progress: string } | { error: string } | Answer;

const tell = (notice: Notice) => void process.send?.(notice);

async function load() {
  const runtime = loadRuntime();
  return openNetwork(runtime, await modelFiles(process.argv[2] as string, (progress) => tell({ progress })));
}

let loading: ReturnType<typeof load> | undefined;
async function answer(texts: string[]): Promise<Answer> {
  loading ??= load();
  const { embed, fingerprint } = await loading;
  const meanings = [];
  for (const text of texts) meanings.push(await embed(text));
  const { user, system } = process.cpuUsage();
  return { fingerprint, meanings, cpuMs: (user + system) / 1000 };
}

let queue = Promise.resolve();
process.on('message', (texts: string[]) => {
  queue = queue.then(() => answer(texts)).then(tell, ({ message }: Error) => tell({ error: message }));
});
process.on('disconnect', () => process.exit());
// A terminal signals the whole group, and the node still has messages to answer while it stops.
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => {});
