import { Kept, type Owner } from './kept.ts';

/** What a user is writing, by the place where they write it. */
export class Drafts<Content extends { text: string; attachments?: unknown[] }> extends Kept<Content> {
  constructor(owner: Owner, signal: AbortSignal) {
    super(owner, 'draft', signal);
  }

  override set(place: string, content: Content): void {
    if (content.text === '' && !content.attachments?.length) this.delete(place);
    else super.set(place, content);
  }

  /** Moves the other's drafts here, to the places that have none. */
  adopt(other: Drafts<Content>): void {
    for (const place of other.names().filter((place) => !this.get(place))) {
      this.set(place, other.get(place) as Content);
      other.delete(place);
    }
  }
}
