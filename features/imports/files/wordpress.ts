import type { Entry, ReadComment } from './entries.ts';
import { outsider, parseTime } from './values.ts';
import type { Element, XmlFormat } from './xml.ts';

const CHANNEL = 'rss/channel';
const ITEM = `${CHANNEL}/item`;
const COMMENT = `${ITEM}/comment`;
/** Plugins keep other things as comments, some of them private, such as notes on orders. */
const READERS_TYPES = ['comment', 'review'];
const PUBLIC_STATUSES = ['publish', 'inherit'];
const STATUSES = new Map<string, ReadComment['status']>([
  ['1', 'visible'],
  ['0', 'held'],
  ['trash', 'deleted'],
]);

/** Ids count from 1 on every site. */
function siteOf({ outer }: Element): string {
  const address = outer?.fields.get('base_blog_url') ?? outer?.fields.get('link') ?? '';
  return address.replace(/^https?:\/\/(www\.)?|\/$/gi, '');
}

const pageKeys = new WeakMap<Element, string>();

/** Fixed at its first use, when the item may not have been read to its end. */
function pageKey(item: Element): string {
  const { fields, line } = item;
  const key = pageKeys.get(item) ?? `${siteOf(item)} ${fields.get('post_id') ?? fields.get('link') ?? `line ${line}`}`;
  pageKeys.set(item, key);
  return key;
}

function timeOf({ fields }: Element, item: Element): Pick<Partial<ReadComment>, 'createdAt' | 'warning'> {
  const createdAt = parseTime(fields.get('comment_date_gmt'), 'Z');
  const local = parseTime(fields.get('comment_date'), 'Z');
  if (createdAt !== undefined || local === undefined) return { createdAt };
  const [postLocal, postUtc] = ['post_date', 'post_date_gmt'].map((name) => parseTime(item.fields.get(name), 'Z'));
  return postLocal && postUtc
    ? {
        createdAt: Math.max(0, local - postLocal + postUtc),
        warning: "it has only a local time, read in its post's zone",
      }
    : { createdAt: local, warning: 'it has only a local time, read as UTC' };
}

function readComment(comment: Element, item: Element): Entry {
  const { line, fields } = comment;
  const leftOut = (reason: string): Entry => ({ kind: 'left-out', line, of: 'comments', reason });
  const type = fields.get('comment_type')?.toLowerCase() ?? 'comment';
  if (/^(ping|track)back$/.test(type)) return leftOut('it is a pingback or a trackback');
  if (!READERS_TYPES.includes(type)) return leftOut("it is a plugin's record, not a reader's comment");
  const id = fields.get('comment_id');
  const { createdAt, warning } = timeOf(comment, item);
  if (!id) return leftOut('it has no id');
  if (createdAt === undefined) return leftOut('it has no valid time');

  const page = pageKey(item);
  const within = (scope: string, name: string) =>
    (fields.get(name) ?? '0') === '0' ? undefined : `${scope} ${fields.get(name)}`;
  const account = within(siteOf(item), 'comment_user_id');
  return {
    kind: 'comments',
    line,
    id: `${page} ${id}`,
    parentId: within(page, 'comment_parent'),
    on: { page },
    author: outsider(account, fields.get('comment_author'), fields.get('comment_author_email')),
    text: fields.get('comment_content') ?? '',
    isHtml: true,
    status: STATUSES.get(fields.get('comment_approved')?.toLowerCase() ?? '0') ?? 'hidden',
    createdAt,
    warning,
  };
}

function read(element: Element): Entry | undefined {
  const { path, line, fields, outer } = element;
  if (path === COMMENT) return readComment(element, outer as Element);
  if (path !== ITEM) return undefined;
  const isPublic =
    PUBLIC_STATUSES.includes(fields.get('status')?.toLowerCase() ?? 'publish') && !fields.has('post_password');
  return { kind: 'page', line, key: pageKey(element), link: fields.get('link'), id: fields.get('post_id'), isPublic };
}

const layout: XmlFormat = { elements: [CHANNEL, ITEM, COMMENT], htmlField: `${COMMENT}/comment_content` };
export const wordpress = { name: 'wordpress', ...layout, read };
