// A database that fails on cue.
export const FAULT_KINDS = ['refused', 'cut', 'answer lost', 'late', 'overtaken', 'stalled'];

export class Injected extends Error {}

export class FaultyDatabase {
  /** The next fault. It strikes the call numbered `at`, or the next commit. A cut comes after `depth` statements. */
  fault;
  /** Commits that their sender has given up on and that are still on their way, and the ends of stalls. */
  readonly late = [];
  /** Every call and fault so far. */
  readonly trace = [];
  readonly #db;

  constructor(db) {
    this.#db = db;
  }

  query = (text, params) => this.#call('query', [text, params], text);
  batch = (statements) => this.#call('batch', [statements], statements.map(({ text }) => text).join());
  transaction = (work) => this.#call('transaction', [work], 'transaction');

  async #call(method, args, text) {
    const { fault } = this;
    const send = () => this.#db[method](...args);
    this.trace.push(text);
    if (!fault || !(fault.at === 'commit' ? method !== 'query' : fault.at-- === 0)) return send();
    this.fault = undefined;
    this.trace.push(`${fault.kind} ${method}`);

    if (fault.kind === 'overtaken') return fault.runRival().then(send);
    if (fault.kind === 'stalled') {
      // The answer is as old as the stall, or else the call has yet to run.
      const answer = fault.depth % 2 === 0 ? await send().then((value) => () => value) : send;
      return fault.stall().then(answer);
    }
    if (fault.kind === 'cut' && method !== 'query') await this.#cut(method, args[0], fault.depth);
    // A transaction is a conversation, so it cannot go on without its sender.
    else if (fault.kind === 'late' && method !== 'transaction') this.late.push(send);
    else if (fault.kind !== 'refused') await send();
    throw new Injected();
  }

  /** Really runs the first statements, so that the database has something to undo. */
  #cut(method, given, depth) {
    let left = method === 'batch' ? depth % (given.length + 1) : depth;
    return this.#db.transaction(async (tx) => {
      const counted =
        (name) =>
        (...args) =>
          left-- > 0 ? tx[name](...args) : Promise.reject(new Injected());
      if (method === 'batch') for (const { text, params } of given) await counted('query')(text, params);
      else await given({ query: counted('query'), script: counted('script') });
      throw new Injected();
    });
  }
}
