export type Awaitable<Value> = Value | Promise<Value>;

/** Like `then`, but makes no promise for a value that is at hand, so a cached page is answered without one. */
export function andThen<Value, Next>(
  value: Awaitable<Value>,
  next: (value: Value) => Awaitable<Next>,
): Awaitable<Next> {
  return value instanceof Promise ? value.then(next) : next(value);
}
