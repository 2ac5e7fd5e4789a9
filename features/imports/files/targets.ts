import { keyProblem } from '../../../index.ts';
import { pageTarget } from '../../../web/client/page-target.ts';
import { BrokenFile, type Page } from './entries.ts';

const MAX_TARGET_BYTES = 512;
const NAMED_BY_QUERY = /^[^#]*[?&](p|page_id|attachment_id|id)=/;

export interface TargetOptions {
  target?: 'link' | 'id';
  /** Takes the place of each link's scheme, host and port. */
  origin?: string;
}

function targetOfLink(link: string | undefined, origin: string | undefined): string | undefined {
  if (!link || !/^https?:/i.test(link) || !URL.canParse(link)) return undefined;
  return pageTarget(origin ? origin + new URL(link).pathname : link);
}

/** A page that lacks the chosen name goes by its other one. */
export function targetOf(page: Omit<Page, 'kind' | 'key'>, { target, origin }: TargetOptions): string | undefined {
  const ofLink = targetOfLink(page.link, origin);
  if (!target && ofLink && page.isPublic && NAMED_BY_QUERY.test(page.link ?? '')) {
    throw new BrokenFile(
      page.line,
      `the link ${page.link?.slice(0, 200)} names its page in the query, which a target leaves out`,
      "Add --target id to use each page's id, or --target link to merge such pages.",
    );
  }
  const names = target === 'id' ? [page.id, ofLink] : [ofLink, page.id];
  return names.find((name) => !keyProblem(name, MAX_TARGET_BYTES));
}
