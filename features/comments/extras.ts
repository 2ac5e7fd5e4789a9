// What a comment may have besides its text: pictures, and fields of the site's own.
import { closed, compileCheck, Key, Problem, problem, type Static, Type } from '../../index.ts';
import { safeUrl, UserText } from '../common/index.ts';

export const MAX_ATTACHMENTS = 9;
const MAX_URL_BYTES = 2048;
const MAX_DATA_BYTES = 2048;

const Pixels = Type.Integer({ minimum: 1, maximum: 100_000 });
const size = { width: Pixels, height: Pixels };
export const Data = Type.Record(Type.String(), Type.Unknown(), { description: "Fits the config's comments.data." });

/** As they are stored and shown. What a comment lacks is left out. */
export const Extras = Type.Object({
  attachments: Type.Optional(Type.Array(Type.Object({ url: Type.String(), ...size, alt: Type.String() }))),
  data: Type.Optional(Data),
});
export type Extras = Static<typeof Extras>;

const Alt = Type.Optional(UserText(500, { mayBeBlank: true }));
export const GivenExtras = Type.Object({
  attachments: Type.Optional(
    Type.Array(Type.Object({ url: Key(MAX_URL_BYTES), ...size, alt: Alt }, { title: 'GivenAttachment' }), {
      maxItems: MAX_ATTACHMENTS,
    }),
  ),
  data: Type.Optional(Type.Union([Data, Type.Null()])),
});

/** To be spread. It is undefined for most comments, which then cost nothing more. */
export function extrasOf({ attachments, data }: Extras): Extras | undefined {
  const hasData = data !== undefined && Object.keys(data).length > 0;
  if (!attachments?.length) return hasData ? { data } : undefined;
  return hasData ? { attachments, data } : { attachments };
}

/** Everything in a comment that its author wrote for people to read, by the field that it came in. */
export const textsOf = ({ text, attachments = [] }: Extras & { text: string }): [field: string, text: string][] => [
  ['text', text],
  ...attachments.map(({ alt }, index): [string, string] => [`attachments[${index}].alt`, alt]),
];

function originOf(host: string): string | undefined {
  const address = safeUrl(host.includes('://') ? host : `https://${host}`);
  return address && !host.includes('*') && address === `${new URL(address).origin}/` ? address.slice(0, -1) : undefined;
}

const Host = Type.Refine(
  Type.String(),
  (host) => originOf(host) !== undefined,
  () => 'must be a host such as cdn.example.com, or an origin',
);

export const ExtrasSetting = Type.Object({
  attachments: Type.Optional(Type.Object({ hosts: Type.Array(Host), trusted: Type.Optional(Type.Boolean()) })),
  /** A JSON Schema. */
  data: Type.Optional(Type.Object({ type: Type.Literal('object') }, { additionalProperties: true })),
});

export function extrasRules(setting: Static<typeof ExtrasSetting> = {}) {
  const origins = setting.attachments?.hosts.flatMap((host) => originOf(host) ?? []) ?? [];
  const checkData = setting.data && compileCheck(closed(setting.data));
  const invalid = (field: string, what: string) => problem('invalid_request', `${field} ${what}.`, { field });

  /** As a browser will read it, so that no spelling leads to another host than the one that was checked. */
  function readUrl(given: string, field: string): string {
    if (origins.length === 0) {
      const detail = "This site takes no pictures. The config's comments.attachments.hosts lets them in.";
      throw new Problem(403, 'attachments_off', detail, { field });
    }
    const url = safeUrl(given);
    if (url && url.length > MAX_URL_BYTES) throw invalid(field, `must be at most ${MAX_URL_BYTES} bytes once encoded`);
    if (url && origins.includes(new URL(url).origin)) return url;
    throw new Problem(422, 'attachment_host', `${field} must be at ${origins.join(' or ')}.`, { field });
  }

  function readData(data: Extras['data'] | null, field: string): Extras['data'] {
    if (data === undefined) return undefined;
    if (data === null) return {};
    if (!checkData) throw invalid(field, 'is not taken, since the config has no comments.data');
    if (Buffer.byteLength(JSON.stringify(data)) > MAX_DATA_BYTES)
      throw invalid(field, `must be at most ${MAX_DATA_BYTES} bytes of JSON`);
    const fault = checkData(data);
    if (fault) throw invalid(field + fault.path, fault.problem);
    return data;
  }

  return {
    origins,
    areOn: origins.length > 0 || checkData !== undefined,
    arePicturesTrusted: setting.attachments?.trusted === true,
    /** Throws a Problem. What was not given is undefined, and what is to be removed is empty. */
    read: ({ attachments, data }: Static<typeof GivenExtras>, part = 'body'): Extras => ({
      attachments: attachments?.map(({ url, width, height, alt = '' }, index) => ({
        url: readUrl(url, `${part}.attachments[${index}].url`),
        ...{ width, height, alt },
      })),
      data: readData(data, `${part}.data`),
    }),
  };
}
