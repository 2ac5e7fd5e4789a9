import type { Entry, ReadComment } from './entries.ts';
import { outsider, parseTime } from './values.ts';
import type { Element, XmlFormat } from './xml.ts';

const flag = ({ fields }: Element, name: string) => fields.get(name)?.toLowerCase();
const isSet = (element: Element, name: string) => ['true', '1'].includes(flag(element, name) ?? '');

function statusOf(post: Element): ReadComment['status'] {
  if (isSet(post, 'isdeleted')) return 'deleted';
  if (isSet(post, 'isspam')) return 'hidden';
  return post.fields.has('isapproved') && !isSet(post, 'isapproved') ? 'held' : 'visible';
}

function read(element: Element): Entry | undefined {
  const { path, line, fields } = element;
  const id = fields.get('@id');
  if (path === 'disqus/thread') {
    const isPublic = !isSet(element, 'isdeleted');
    return id ? { kind: 'page', line, key: id, link: fields.get('link'), id: fields.get('id'), isPublic } : undefined;
  }
  const createdAt = parseTime(fields.get('createdat'), 'Z');
  if (!id) return { kind: 'left-out', line, of: 'comments', reason: 'it has no id' };
  if (createdAt === undefined) return { kind: 'left-out', line, of: 'comments', reason: 'it has no valid time' };
  const username = fields.get('author/username');
  return {
    kind: 'comments',
    line,
    id,
    parentId: fields.get('parent@id'),
    on: { page: fields.get('thread@id') ?? '' },
    author: outsider(username, fields.get('author/name') ?? username, fields.get('author/email')),
    text: fields.get('message') ?? '',
    isHtml: true,
    status: statusOf(element),
    createdAt,
  };
}

const layout: XmlFormat = { elements: ['disqus/thread', 'disqus/post'], htmlField: 'disqus/post/message' };
export const disqus = { name: 'disqus', ...layout, read };
