// Which target a page of the old site becomes.
import { keyProblem } from '../../../index.ts';
import { pageTarget } from '../../../web/client/page-target.ts';
import { safeUrl } from '../../common/index.ts';
import { BrokenFile, type Page } from './entries.ts';
import type { Scratch } from './scratch.ts';

const MAX_TARGET_BYTES = 512;
const NAMED_BY_QUERY = /^[^#]*[?&](p|page_id|attachment_id|id)=/;
/** What says where a visitor came from or where they scroll to, and not which page it is. */
const TRACKING = /^(utm_\w+|fbclid|gclid|msclkid|mc_[ce]id|replytocom)(=|$)/i;
const ANCHOR = /^#(top|respond|disqus_thread|comments?(-\d+)?|more(-\d+)?)?$/i;
const REMEDY =
  "Add --target id to use each page's id, --target url to keep whole addresses, or --target link to merge them.";

export const TARGET_CHOICES = ['link', 'id', 'url'] as const;

export interface TargetOptions {
  target?: (typeof TARGET_CHOICES)[number];
  /** Takes the place of each link's scheme, host and port. */
  origin?: string;
}

type Named = Omit<Page, 'kind' | 'key'>;

/** The link as a target, and with whatever else in it may tell pages apart. */
function namesOfLink(link: string | undefined, origin: string | undefined): { link?: string; url?: string } {
  const address = safeUrl(link?.replace(/(?<=^https?:\/\/)[^/]*@/i, ''));
  if (!address) return {};
  const { pathname, search, hash } = new URL(address);
  const query = search
    .slice(1)
    .split('&')
    .filter((part) => part && !TRACKING.test(part));
  const target = pageTarget(origin ? origin + pathname : address);
  return {
    link: target,
    url: `${target}${query.length > 0 ? '?' : ''}${query.sort().join('&')}${hash.replace(ANCHOR, '')}`,
  };
}

const describe = ({ link, id }: Named) => `${link?.slice(0, 200)}${id ? ` (id ${id.slice(0, 200)})` : ''}`;

/** A page that lacks the chosen name goes by its other one. It stops rather than merge pages unasked. */
export async function targetOf(page: Named, { target: choice, origin }: TargetOptions, scratch: Scratch) {
  const { link, url } = namesOfLink(page.link, origin);
  if (!choice && link && page.isPublic && NAMED_BY_QUERY.test(page.link ?? '')) {
    throw new BrokenFile(
      page.line,
      `the link ${describe(page)} names its page in the query, which a target leaves out`,
      REMEDY,
    );
  }
  // Drafts have links such as /?p=9, and their comments do not belong under the front page.
  const address = choice === 'url' || (!page.isPublic && choice !== 'link') ? url : link;
  const target = (choice === 'id' ? [page.id, address] : [address, page.id]).find(
    (name) => !keyProblem(name, MAX_TARGET_BYTES),
  );
  if (!target || target !== address || choice === 'link' || !page.isPublic) return target;

  const other = scratch.get<Named & { url: string }>(['target', target]);
  if (other && (other.url !== url || (choice !== 'url' && other.id && page.id && other.id !== page.id))) {
    const problem = `the page ${describe(page)} would share a target with ${describe(other)} of line ${other.line}`;
    throw new BrokenFile(page.line, problem, REMEDY);
  }
  if (!other || (page.id && !other.id)) await scratch.set(['target', target], { ...page, url });
  return target;
}
