import '@vscode/codicons/dist/codicon.css';
import './styles/frame.css';
import './styles/markdown.css';
import './styles/lists.css';
import './styles/charts.css';
import './styles/attempts.css';
import { render } from 'preact';
import type { PanelMessage, PanelModel } from '../extension/panel/model';
import { withChanges } from './changes';
import { ask, remember } from './editor';
import { Panel } from './panel';
import { clearTyped } from './text-box';

const root = document.getElementById('panel') as HTMLElement;
let model: PanelModel | undefined;
let wanted: { subject: string } | undefined;

window.addEventListener('message', ({ data }: MessageEvent<PanelMessage>) => {
  switch (data.type) {
    case 'model':
      model = data.model;
      remember({ saved: data.saved });
      break;
    case 'changes':
      model &&= withChanges(model, data.changes);
      break;
    case 'reveal':
      wanted = { subject: data.subject };
      break;
    case 'taken':
      clearTyped(data.box, data.text);
      break;
    case 'unavailable':
      render(<p class="empty">{data.reason}</p>, root);
      return;
  }
  if (model) render(<Panel model={model} wanted={wanted} />, root);
});

ask({ type: 'ready' });
