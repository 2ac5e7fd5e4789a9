// The types with which adopters describe a bot. All but the functions can also be written as JSON.
import type { Static, TSchema } from '../../../index.ts';

/** One text for everyone, or one for each language: `{ en: 'Hello', zh: '你好' }`. */
export type Text = string | Readonly<Record<string, string>>;

export interface RichReply {
  text: Text;
  attachments?: readonly { title: Text; url: string }[];
  /** Quick replies. A client shows each as a button that sends its text. */
  choices?: readonly Text[];
  /** Puts the session in the agents' queue after this reply. */
  handoff?: boolean;
}

export type Reply = Text | RichReply;

/** Days as YYYY-MM-DD in the customer's time zone. Both ends count. */
export interface DateRange {
  from: string;
  to: string;
}

export type SlotValue = string | DateRange;

interface SlotBase<Value> {
  /** The question to ask while the slot is empty. */
  prompt: Text;
  /** Said to a customer who does not know the value, such as where to find it. */
  help?: Text;
  /** True accepts the value. Otherwise the bot asks again, after saying the text if it is given one. */
  check?(value: Value): boolean | Text;
  /** Without a value in the message, takes the last that a slot of this name had in the session. */
  remember?: boolean;
}

/** Naming `date` here lets TypeScript tell which kind of value a `check` gets. */
type TextSlot = SlotBase<string> & { date?: undefined };

export type Slot =
  /** The value is the first group, or else the whole match. A string matches in any letter case. */
  | (TextSlot & { pattern: RegExp | string })
  /** The values, or for each value its label followed by other words for it. With `freeText`, any other answer too. */
  | (TextSlot & { choices: readonly string[] | Readonly<Record<string, readonly Text[]>>; freeText?: true })
  /** Says which way to read a date such as "Friday". */
  | (SlotBase<DateRange> & { date: 'past' | 'future' })
  /** The whole answer to the prompt. */
  | (TextSlot & { freeText: true });

/** What a lookup or an action is told. A URL gets it as its JSON body. */
export interface Question<Slots = Record<string, SlotValue>, Results = Record<string, unknown>> {
  intent: string;
  sessionId: string;
  messageId: string;
  text: string;
  language: string;
  /** From the verified token. Decide by this alone what may be shown. */
  user: { id: string; name?: string };
  /** What the client sent when it opened the session. Nobody has verified it. */
  context: Record<string, unknown>;
  slots: Slots;
  results: Results;
}

export interface Call {
  /** The same on every attempt. */
  key: string;
  attempt: number;
  signal: AbortSignal;
  traceparent: string | undefined;
}

/** It gives JSON data, or null for "there is no such thing". */
export type Lookup<Slots = Record<string, SlotValue>> = (
  | { url: string }
  | { run(question: Question<Slots>, call: Call): Promise<unknown> }
) & {
  /** The lookups whose results this one needs. All others run beside it. */
  after?: readonly string[];
  /** A result that does not match is a failure. */
  schema?: TSchema;
};

type ValuesOf<Slots> = { [Name in keyof Slots]: Slots[Name] extends { date: string } ? DateRange : string };
type ResultsOf<Lookups> = {
  [Name in keyof Lookups]: Lookups[Name] extends { schema: infer Schema extends TSchema }
    ? Static<Schema>
    : Lookups[Name] extends { run(...args: never[]): Promise<infer Result> }
      ? NonNullable<Result>
      : unknown;
};

// As methods, these let an intent with particular slots stand in a list of any intents.
type Compose<Asked> = { compose(question: Asked): Reply | null }['compose'];
type Confirm<Asked> = { confirm(question: Omit<Asked, 'results'>): Text }['confirm'];
type Act<Asked> = { act(question: Asked, call: Call): Promise<Reply | null> }['act'];

export interface Intent<Slots = Record<string, Slot>, Lookups = Record<string, Lookup>, Asked = Question> {
  /** What the bot calls it in its questions and guesses, such as "Cancel an order". By default its name. */
  title?: Text;
  /** About ten ways to ask for it, in each language. Optional only with a classifier of your own. */
  phrases?: readonly string[];
  slots?: Slots;
  lookups?: Lookups;
  /** A fixed answer, a template such as `It is {results.order.status}.`, or a synchronous function. */
  reply?: Reply | Compose<Asked>;
  /** Instead of `reply`: an async function or a URL that runs after the lookups and gives the reply. */
  action?: Act<Asked> | { url: string };
  /** The question before the action, as a template or a function. `false` runs a harmless action unasked. */
  confirm?: Text | Confirm<Asked> | false;
  /** Said when a lookup, the reply or the action gives null. */
  notFound?: Reply;
}

/** `intent` is null when unsure. `confidence` runs from 0 to 1, and is 1 if left out. */
export interface Guess {
  intent: string | null;
  confidence?: number;
}

/** One guess for each text, in order. */
export type Classifier = (texts: string[], call: { signal: AbortSignal }) => Promise<Guess[]>;
/** For each text, whether its writer should get a person now. */
export type SentimentCheck = (texts: string[], call: { signal: AbortSignal }) => Promise<boolean[]>;

export const BOT_TEXTS = [
  'unsure',
  'guesses',
  'notFound',
  'invalid',
  'help',
  'confirm',
  'yes',
  'no',
  'dropped',
  'uncertain',
  'failed',
  'handoff',
  'takenOver',
  'idle',
  'person',
] as const;

export interface Bot {
  /** `false` removes a built-in intent. */
  intents?: Record<string, Intent | false>;
  /** Things that customers say which belong to no intent. */
  outOfScope?: readonly string[];
  /** A CSV or JSON file of questions and answers. */
  knowledge?: string | URL;
  /** Signs calls to URLs: `whsec_` and at least 24 bytes in base64. */
  secret?: string;
  /** A sentence-embedding model, by its name on the Hugging Face hub or its folder. See docs/intents.md. */
  model?: string | URL;
  classifier?: Classifier | { url: string };
  /** Below this confidence the built-in classifier is unsure. */
  threshold?: number;
  sentiment?: SentimentCheck | { url: string };
  texts?: Partial<Record<(typeof BOT_TEXTS)[number], Text>>;
  language?: string;
  timeZone?: string;
  /** This many misunderstood messages in a row bring a person. */
  misunderstandingLimit?: number;
  idleMs?: number;
  /** As `idleMs`, for a session that waits for an agent or has one. */
  handoffIdleMs?: number;
  /** A session is deleted, with its messages, this long after it closed. At least a day; without it, none ever is. */
  keepClosedMs?: number;
  /** For each lookup, action and classifier. */
  calls?: { timeoutMs?: number; retries?: number; backoffMs?: number; concurrency?: number };
}

export const defineBot = (bot: Bot): Bot => bot;

/** Gives `reply` and `action` the types of this intent's slots and lookups. */
export function defineIntent<Slots = Record<never, never>, Lookups = Record<never, never>>(
  intent: Intent<
    Slots & Record<string, Slot>,
    Lookups & Record<string, Lookup<ValuesOf<Slots>>>,
    Question<ValuesOf<Slots>, ResultsOf<Lookups>>
  >,
): Intent {
  return intent as unknown as Intent;
}
