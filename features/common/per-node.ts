import type { NodeServices } from '../../index.ts';

/** One value for each node, made on first use. A test may run several nodes in one process. */
export function perNode<Value>(make: (node: NodeServices) => Value): (node: NodeServices) => Value {
  const values = new WeakMap<NodeServices, Value>();
  return (node) => {
    if (!values.has(node)) values.set(node, make(node));
    return values.get(node) as Value;
  };
}
