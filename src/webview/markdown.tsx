import markdownIt, { type Token } from 'markdown-it';
import { type ComponentChildren, h, type VNode } from 'preact';
import { useMemo } from 'preact/hooks';

const parser = markdownIt({ html: false });
// Every link is parsed so that its text shows. `opening` decides which of them lead anywhere.
parser.validateLink = () => true;

/** These characters would reorder the text around them. */
const DIRECTION_MARKS = /[\u202a-\u202e\u2066-\u2069]/g;

/** Agents' text is untrusted, so it becomes elements and never HTML. It gets no images, and only web links. */
export function Markdown({ text }: { text: string }): VNode {
  return useMemo(
    () => <div class="markdown">{nodesOf(parser.parse(text.replace(DIRECTION_MARKS, ''), {}))}</div>,
    [text],
  );
}

/** This formats only code, because the row that holds it may itself be a button. */
export function Line({ text }: { text: string }): VNode {
  const parts = text.replace(DIRECTION_MARKS, '').split(/`([^`]+)`/);
  return <>{parts.map((part, index) => (index % 2 === 1 ? <code key={index}>{part}</code> : part))}</>;
}

function nodesOf(tokens: Token[]): ComponentChildren[] {
  const outer: { token: Token; siblings: ComponentChildren[] }[] = [];
  let nodes: ComponentChildren[] = [];
  for (const token of tokens) {
    if (token.nesting === 1) {
      outer.push({ token, siblings: nodes });
      nodes = [];
    } else if (token.nesting === 0) {
      nodes.push(leaf(token));
    } else {
      const parent = outer.pop();
      parent?.siblings.push(opening(parent.token, nodes));
      nodes = parent?.siblings ?? nodes;
    }
  }
  return nodes;
}

function opening(token: Token, children: ComponentChildren[]): ComponentChildren {
  if (token.hidden) return children;
  switch (token.type) {
    case 'link_open': {
      const href = String(token.attrGet('href'));
      return /^https?:\/\//i.test(href) ? h('a', { href, title: href }, children) : children;
    }
    case 'heading_open':
      // The panel's own headings are the first two levels.
      return h(`h${Math.min(Number(token.tag.slice(1)) + 2, 6)}`, null, children);
    case 'ordered_list_open':
      return <ol start={Number(token.attrGet('start') ?? 1)}>{children}</ol>;
    case 'th_open':
    case 'td_open':
      return h(token.tag, { class: String(token.attrGet('style') ?? '').replace('text-align:', 'align-') }, children);
    default:
      return h(token.tag, null, children);
  }
}

function leaf(token: Token): ComponentChildren {
  switch (token.type) {
    case 'inline':
      return nodesOf(token.children ?? []);
    case 'code_inline':
      return <code>{token.content}</code>;
    case 'code_block':
    case 'fence':
      return <pre>{token.content}</pre>;
    case 'image':
      return <span class="muted">[Image not shown{token.content && `: ${token.content}`}]</span>;
    case 'softbreak':
      return '\n';
    case 'hardbreak':
      return <br />;
    case 'hr':
      return <hr />;
    default:
      return token.content;
  }
}
