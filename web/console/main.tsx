import { render } from 'preact';
import theme from '../shared/theme.css';
import { account } from './account.ts';
import { reloadAll } from './parts/loader.ts';
import { followLinks, place } from './place.ts';
import { Console } from './shell.tsx';
import parts from './styles/parts.css';
import screens from './styles/screens.css';
import shell from './styles/shell.css';

const sheet = new CSSStyleSheet();
sheet.replaceSync(theme + shell + parts + screens);
document.adoptedStyleSheets = [sheet];

account.start();
followLinks();
// Sending the same search again, or following the link to this screen, asks for fresh data.
place.listeners.add(reloadAll);
render(<Console />, document.body.appendChild(document.createElement('div')));
