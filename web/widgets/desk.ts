import { Drafts } from '../shared/drafts.ts';
import { type Courier, Outbox, type Unsent } from '../shared/outbox.ts';
import type { Visitor } from './visitor.ts';

/** What one visitor is writing in one widget, and what they have sent that has yet to arrive. */
export class Desk<Content extends { text: string }> {
  readonly drafts: Drafts<Content>;
  readonly outbox: Outbox<Content>;

  constructor(visitor: Visitor, topic: string, courier: Omit<Courier<Content>, 'client'>, onChange: () => void) {
    const { signal } = visitor.options;
    const owner = visitor.ownerOf(topic);
    this.drafts = new Drafts(owner, signal);
    // What was typed before signing in goes on as the user's. What a guest has sent stays the guest's.
    if (owner.user) this.drafts.adopt(new Drafts({ ...owner, user: '' }, AbortSignal.abort()));
    this.outbox = new Outbox(owner, signal, { ...courier, client: visitor.client });
    for (const store of [this.drafts, this.outbox]) store.listeners.add(onChange);
    visitor.listeners.add(() => visitor.user && this.outbox.send());
  }

  /** Back into the box, unless that would overwrite something, or the message may have arrived. */
  takeBack({ name, content }: Unsent<Content>, place: string): boolean {
    if (this.drafts.get(place) || this.outbox.get(name)?.lookalikes) return false;
    this.drafts.set(place, content);
    this.outbox.delete(name);
    return true;
  }
}
