// The shapes of definition.ts, for checking at run time.
import { compileCheck, type TSchema, Type } from '../../../index.ts';
import { BOT_TEXTS } from './definition.ts';

export const MAX_REPLY_CHARACTERS = 8000;

const Fields = (required: Record<string, TSchema>, optional: Record<string, TSchema> = {}) =>
  Type.Object(
    {
      ...required,
      ...Object.fromEntries(Object.entries(optional).map(([name, schema]) => [name, Type.Optional(schema)])),
    },
    { additionalProperties: false },
  );

/** A union's own errors speak of one branch at a time, which misleads. This says what is wanted. */
function OneOf(expected: string, ...schemas: TSchema[]) {
  const check = compileCheck(Type.Union(schemas));
  return Is(expected, (value) => !check(value));
}

function Is(expected: string, holds: (value: unknown) => boolean) {
  return Type.Refine(Type.Unknown(), holds, () => `must be ${expected}`);
}

const Named = (pattern: RegExp, value: TSchema, options = {}) =>
  Type.Record(Type.String({ pattern: pattern.source }), value, { additionalProperties: false, ...options });
const Whole = (minimum: number, maximum: number) => Type.Integer({ minimum, maximum });

const LANGUAGE = /^[a-z]{2,3}$/;
const Words = Type.String({ pattern: '\\S', maxLength: MAX_REPLY_CHARACTERS });
const Callable = Is('a function', (value) => typeof value === 'function');
const Url = Is('an http or https URL', (value) => typeof value === 'string' && isWebUrl(value));
const Service = OneOf('an async function, or { url } with an http or https URL', Callable, Fields({ url: Url }));
const Text = OneOf(
  `a text of up to ${MAX_REPLY_CHARACTERS} characters, or one for each language, as in { en, zh }`,
  Words,
  Named(LANGUAGE, Words, { minProperties: 1 }),
);

const REPLY_SHAPE = `a text of up to ${MAX_REPLY_CHARACTERS} characters, or { text, attachments?: [{ title, url }], choices?, handoff? }`;
const RichReply = Fields(
  { text: Text },
  {
    attachments: Type.Array(Fields({ title: Text, url: Words }), { maxItems: 20 }),
    choices: Type.Array(Text, { maxItems: 20 }),
    handoff: Type.Boolean(),
  },
);
const Reply = OneOf(REPLY_SHAPE, Text, RichReply);

const Slot = Fields(
  { prompt: Text },
  {
    help: Text,
    pattern: Is('a RegExp or its source', (value) => value instanceof RegExp || typeof value === 'string'),
    choices: OneOf(
      'a list of values, or for each value a list of words',
      Type.Array(Words, { minItems: 1 }),
      Type.Record(Type.String(), Type.Array(Text, { minItems: 1 }), { minProperties: 1 }),
    ),
    date: Type.Enum(['past', 'future']),
    freeText: Type.Literal(true),
    check: Callable,
    remember: Type.Boolean(),
  },
);

const Lookup = Fields({}, { url: Url, run: Callable, after: Type.Array(Type.String()), schema: Type.Unknown() });

export const checkReply = compileCheck(Reply);
export const checkIntentShape = compileCheck(
  Fields(
    {},
    {
      title: Text,
      phrases: Type.Array(Words),
      slots: Type.Record(Type.String(), Slot),
      lookups: Type.Record(Type.String(), Lookup),
      reply: OneOf(`a function, ${REPLY_SHAPE}`, Callable, Reply),
      action: Service,
      confirm: OneOf('a text, a function or false', Text, Callable, Type.Literal(false)),
      notFound: Reply,
    },
  ),
);

const DAY_MS = 86_400_000;
const YEAR_MS = 365 * DAY_MS;

export const BotSchema = Fields(
  {},
  {
    intents: Type.Record(Type.String(), Type.Unknown()),
    outOfScope: Type.Array(Words),
    knowledge: Is("a file's path or URL", (value) => typeof value === 'string' || value instanceof URL),
    secret: Type.String({ pattern: '^whsec_[A-Za-z0-9+/]{32,}={0,2}$' }),
    model: Is(
      "a model's name or folder",
      (value) => (typeof value === 'string' && value !== '') || (value instanceof URL && value.protocol === 'file:'),
    ),
    classifier: Service,
    threshold: Type.Number({ minimum: 0, maximum: 1 }),
    sentiment: Service,
    texts: Fields({}, Object.fromEntries(BOT_TEXTS.map((name) => [name, Text]))),
    language: Type.String({ pattern: LANGUAGE.source }),
    timeZone: Is('a time zone such as Asia/Shanghai', isTimeZone),
    misunderstandingLimit: Whole(1, 1000),
    idleMs: Whole(100, YEAR_MS),
    handoffIdleMs: Whole(100, YEAR_MS),
    keepClosedMs: Whole(DAY_MS, 100 * YEAR_MS),
    calls: Fields(
      {},
      {
        timeoutMs: Whole(1, 600_000),
        retries: Whole(0, 10),
        backoffMs: Whole(0, 60_000),
        concurrency: Whole(1, 100_000),
      },
    ),
  },
);

export function isWebUrl(text: string): boolean {
  // Not URL.canParse, which Node 20 gets wrong for hosts outside ASCII once its caller is optimised.
  try {
    return /^https?:\/\//i.test(text) && Boolean(new URL(text));
  } catch {
    return false;
  }
}

export function isTimeZone(timeZone: unknown): timeZone is string {
  try {
    return typeof timeZone === 'string' && Boolean(new Intl.DateTimeFormat('en', { timeZone }));
  } catch {
    return false;
  }
}
