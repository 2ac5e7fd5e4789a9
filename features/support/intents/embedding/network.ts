// Turns a text into a vector of length 1 that lies near those of texts with the same meaning.
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Tokenizer } from '@huggingface/tokenizers';
import type { ModelFiles } from './files.ts';
import { dot, type Meaning, toUnit } from './meaning.ts';

const RUNTIME = 'onnxruntime-node';
// Its install script only fetches libraries for graphics cards, from outside npm.
const INSTALL = `npm install --save-prod --ignore-scripts ${RUNTIME}@1.31.1`;
const MAX_TOKENS = 128;
const MAX_UNKNOWN_SHARE = 0.25;
const CHINESE = '请问这个问题应该怎么处理';
/** Model-written, and about nothing in common. */
const UNRELATED = `the river froze in January | who won the match | add two eggs and stir | my knee hurts | play some jazz
  interest rates rose again | is Mars larger than Venus | she painted the fence | book a table for six | the code does not compile
  wolves hunt in packs | turn left at the church | what a dull film | he studies medieval law | water the tomatoes | the engine overheats`;

/** The little that is used of the runtime, which need not be installed to compile this. */
interface Runtime {
  Tensor: new (type: 'int64', data: BigInt64Array, dims: number[]) => unknown;
  InferenceSession: {
    create(
      path: string,
      options: object,
    ): Promise<{
      inputNames: string[];
      outputNames: string[];
      run(inputs: object): Promise<Record<string, { data: Float32Array; dims: number[] }>>;
    }>;
  };
}

export interface Network {
  /** Changes when the model does. */
  fingerprint: string;
  embed(text: string): Promise<Meaning>;
}

export function loadRuntime(): Runtime {
  try {
    // A project that links to a checkout of Hubbub has the runtime among its own packages.
    const require = createRequire(import.meta.url);
    return require(require.resolve(RUNTIME, { paths: [fileURLToPath(import.meta.url), process.cwd()] }));
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    const problem = code === 'MODULE_NOT_FOUND' ? 'is not installed' : `does not load here (${message})`;
    throw new Error(`Its runtime ${problem}. Run: ${INSTALL}`);
  }
}

/** What all of a model's vectors share. Some models put any two texts close, which would make the bot sure of anything. */
function commonPart(vectors: Float32Array[]): Float32Array {
  const count = vectors.length;
  const mean = (vectors[0] as Float32Array).map(
    (_, at) => vectors.reduce((sum, one) => sum + (one[at] as number), 0) / count,
  );
  const squared = dot(mean, mean);
  // The mean of so few is partly chance, and only the rest is taken.
  const likeness = Math.max(0, (squared * count - 1) / (count - 1));
  return mean.map((value) => (value * likeness) / squared);
}

async function open({ Tensor, InferenceSession }: Runtime, files: ModelFiles): Promise<Network> {
  const [vocabulary = '', settings = ''] = [files.tokenizer, files.settings].map((path) => readFileSync(path, 'utf8'));
  const tokenizer = new Tokenizer(JSON.parse(vocabulary), JSON.parse(settings));
  const session = await InferenceSession.create(files.network, { intraOpNumThreads: 1, interOpNumThreads: 1 });
  const output =
    session.outputNames.find((name) => name === 'sentence_embedding') ?? (session.outputNames[0] as string);
  const unknownId = tokenizer.model?.unk_token_id;
  const isReadable = (ids: number[]) =>
    ids.filter((id) => id === unknownId).length <= MAX_UNKNOWN_SHARE * Math.max(ids.length - 2, 0);

  // One text a run: a quantized network scales by its whole input, so that one customer's words would sway another's.
  async function run(all: number[]): Promise<Float32Array> {
    const ids = all.length > MAX_TOKENS ? [...all.slice(0, MAX_TOKENS - 1), ...all.slice(-1)] : all;
    const valueFor = (name: string, id: number) => BigInt(name === 'input_ids' ? id : name === 'attention_mask');
    const inputs = session.inputNames.map((name) => [
      name,
      new Tensor(
        'int64',
        BigInt64Array.from(ids, (id) => valueFor(name, id)),
        [1, ids.length],
      ),
    ]);
    const { data, dims } = (await session.run(Object.fromEntries(inputs)))[output] as {
      data: Float32Array;
      dims: number[];
    };
    const sum = new Float32Array(dims.at(-1) as number);
    for (let at = 0; at < data.length; at++) (sum[at % sum.length] as number) += data[at] as number;
    return toUnit(sum);
  }

  const unrelated = [];
  for (const text of UNRELATED.split(/\s*[|\n]\s*/)) unrelated.push(await run(tokenizer.encode(text).ids));
  const common = commonPart(unrelated);
  // An English model knows a few Chinese characters, and nothing of what they mean.
  const knowsChinese = isReadable(tokenizer.encode(CHINESE).ids);
  return {
    fingerprint: createHash('sha256').update(readFileSync(files.network)).update(vocabulary).digest('hex'),
    async embed(text) {
      if (!knowsChinese && /\p{sc=Han}/u.test(text)) return undefined;
      const { ids } = tokenizer.encode(text);
      if (!isReadable(ids)) return undefined;
      return toUnit((await run(ids)).map((value, at) => value - (common[at] as number)));
    },
  };
}

export const openNetwork = (runtime: Runtime, files: ModelFiles): Promise<Network> =>
  open(runtime, files).catch(({ message }: Error) => {
    const folder = dirname(files.tokenizer);
    throw new Error(`The files in ${folder} are not a sentence-embedding model (${message}). Replace or delete them.`);
  });
