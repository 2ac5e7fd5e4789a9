import { restartOnSave } from '../../node/dev.ts';

export function dev(folders: string[]): Promise<void> {
  const stopping = new AbortController();
  for (const signal of ['SIGTERM', 'SIGINT']) process.on(signal, () => stopping.abort());
  const command: [string, string] = [process.argv[1] as string, 'start'];
  return restartOnSave({ command, folders, signal: stopping.signal, say: console.log });
}
