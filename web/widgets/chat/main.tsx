import { defineWidget } from '../element.ts';
import { inLanguage } from '../texts.ts';
import css from './chat.css';
import { Chat } from './chat.tsx';
import { Conversation } from './conversation.ts';
import { chinese, english } from './texts.ts';

defineWidget(
  { tag: 'hubbub-chat', attributes: ['heading', 'greeting', 'inline'], css },
  ({ element, visitor, language }) => {
    const texts = inLanguage(language, english, chinese);
    const context = () => ({ language, ...JSON.parse(element.getAttribute('context') ?? '{}') });
    const conversation = new Conversation(visitor, context);
    void conversation.start();
    return (
      <Chat
        conversation={conversation}
        texts={texts}
        heading={element.getAttribute('heading') ?? texts.heading}
        greeting={element.getAttribute('greeting') ?? texts.greeting}
        isInline={element.hasAttribute('inline')}
      />
    );
  },
);
