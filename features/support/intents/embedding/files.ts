// Finds a sentence-embedding model's files in a folder, or downloads them from the hub once.
import { randomUUID } from 'node:crypto';
import { createWriteStream, existsSync, statSync } from 'node:fs';
import { mkdir, rename, rm } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { lock } from 'proper-lockfile';

/** For each file, the places where it may be, best first. */
const PLACES = {
  tokenizer: ['tokenizer.json'],
  settings: ['tokenizer_config.json'],
  network: ['onnx/model_quantized.onnx', 'onnx/model.onnx', 'model_quantized.onnx', 'model.onnx'],
};
const HUB_NAME = /^\w[\w.-]*\/\w[\w.-]*$/;
const PROGRESS_EVERY_MS = 2000;
/** A process that finds another downloading waits for it, for up to an hour. */
const LOCKING = { stale: 10_000, retries: { retries: 7200, factor: 1, minTimeout: 500 }, onCompromised() {} };

export type ModelFiles = Record<keyof typeof PLACES, string>;
type Report = (progress: string) => void;

const megabytes = (bytes: number) => `${(bytes / 1e6).toFixed(1)} MB`;
const findIn = (folder: string, places: string[]) => places.map((place) => join(folder, place)).find(existsSync);

function filesIn(folder: string): ModelFiles {
  const files = Object.entries(PLACES).map(([name, places]) => {
    const path = findIn(folder, places);
    if (path) return [name, path];
    throw new Error(`${folder} has no ${places.join(' or ')}. Use a model that was exported to ONNX.`);
  });
  return Object.fromEntries(files);
}

/** The file appears whole or not at all. */
async function save(response: Response, path: string, report: Report): Promise<void> {
  const length = response.headers.has('content-encoding') ? 0 : Number(response.headers.get('content-length'));
  let [byteCount, reportedAt] = [0, performance.now()];
  const tell = () => report(`${megabytes(byteCount)}${length ? ` of ${megabytes(length)}` : ''}`);
  async function* counted() {
    for await (const chunk of response.body ?? []) {
      byteCount += chunk.length;
      yield chunk;
      if (performance.now() - reportedAt < PROGRESS_EVERY_MS) continue;
      reportedAt = performance.now();
      tell();
    }
  }
  const partial = `${path}.${randomUUID()}.partial`;
  await mkdir(dirname(path), { recursive: true });
  try {
    await pipeline(counted, createWriteStream(partial, { flush: true }));
    await rename(partial, path);
  } finally {
    await rm(partial, { force: true });
  }
  tell();
}

async function downloadOneOf(places: string[], name: string, folder: string, report: Report): Promise<void> {
  const { HF_ENDPOINT = 'https://huggingface.co', HF_TOKEN } = process.env;
  const headers = HF_TOKEN ? { authorization: `Bearer ${HF_TOKEN}` } : undefined;
  for (const place of places) {
    const response = await fetch(`${HF_ENDPOINT.replace(/\/$/, '')}/${name}/resolve/main/${place}`, { headers });
    if (response.ok)
      return save(response, join(folder, place), (done) => report(`downloading ${name}/${place}: ${done}`));
    await response.body?.cancel();
    if (response.status !== 404) throw new Error(`the hub answered ${response.status} for ${place}`);
  }
  throw new Error(`the hub has no ${places.join(' or ')} under that name`);
}

async function download(name: string, folder: string, report: Report): Promise<void> {
  await mkdir(folder, { recursive: true });
  const release = await lock(folder, LOCKING);
  try {
    for (const places of Object.values(PLACES)) {
      if (!findIn(folder, places)) await downloadOneOf(places, name, folder, report);
    }
  } finally {
    // A lock that went stale costs only a second download.
    await release().catch(() => {});
  }
}

/** `model` is a folder if there is one of that name, and otherwise a name on the hub. */
export async function modelFiles(model: string, report: Report): Promise<ModelFiles> {
  if (statSync(model, { throwIfNoEntry: false })?.isDirectory()) return filesIn(resolve(model));
  if (!HUB_NAME.test(model)) {
    throw new Error(`There is no folder ${resolve(model)}. Give a folder, or a name such as Xenova/all-MiniLM-L6-v2.`);
  }
  const folder = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'hubbub', 'models', model);
  if (Object.values(PLACES).every((places) => findIn(folder, places))) return filesIn(folder);
  await download(model, folder, report).catch(({ message, cause }: Error) => {
    const why = cause instanceof Error && cause.message ? cause.message : message;
    const remedy = 'Check the name and the network, or copy the model to a folder and give that.';
    throw new Error(`It is no folder, and could not be downloaded to ${folder} (${why}). ${remedy}`);
  });
  return filesIn(folder);
}
