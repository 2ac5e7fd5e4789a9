/** An OpenAPI document's paths, with each reference to a shared schema replaced by that schema. */
export function inlineSchemas<Paths>(document: {
  paths: Paths;
  components: { schemas: Record<string, object> };
}): Paths {
  function inline(value: unknown): unknown {
    if (typeof value !== 'object' || value === null) return value;
    if (Array.isArray(value)) return value.map(inline);
    const { $ref, ...rest } = value as { $ref?: string };
    const shared = $ref ? document.components.schemas[$ref.replace('#/components/schemas/', '')] : undefined;
    return Object.fromEntries(Object.entries({ ...shared, ...rest }).map(([key, part]) => [key, inline(part)]));
  }
  return inline(document.paths) as Paths;
}
