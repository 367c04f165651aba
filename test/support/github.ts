import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { findGh } from '../tools/github-program.mjs';

const tools = new URL('../tools/', import.meta.url);
const { buildClientSchema, defaultFieldResolver, graphql } = createRequire(tools)('graphql');

export const HOST = 'github.localhost';
const TOKEN = 'a-dummy-token';

let published: unknown;
function schema() {
  const file = new URL('node_modules/@octokit/graphql-schema/schema.json', tools);
  published ??= buildClientSchema(JSON.parse(readFileSync(file, 'utf8')), { assumeValid: true });
  return published;
}

/** An error as GitHub reports it. Any other error in a field is a fault of the query or of the stand-in. */
export class Refusal extends Error {
  constructor(
    message: string,
    readonly type = 'UNPROCESSABLE',
  ) {
    super(message);
  }
}

export function found(thing, what: string) {
  if (!thing) throw new Refusal(`Could not resolve to ${what}.`, 'NOT_FOUND');
  return thing;
}

interface Reply {
  status?: number;
  headers?: Record<string, string>;
  /** A text is sent as it is, and anything else as JSON. */
  body?: unknown;
}

interface Request {
  method: string;
  path: string;
  /** The name of a GraphQL operation. */
  operation?: string;
  /** It would change something on GitHub. */
  writes: boolean;
  body?: { query?: string; variables?: object };
}

export type GitHub = Awaited<ReturnType<typeof startGitHub>>;

/**
 * A stand-in for GitHub, for the real `gh` and the real git. It runs each query against GitHub's published schema, so a
 * query or a reply that GitHub could not have is a fault, and `close` throws. Repositories are bare ones below `dir`.
 *
 * Things are plain objects with the schema's field names, and a list serves as a connection. To extend the stand-in,
 * assign to `fields['Type.field']` or push to `routes`. Give `env` to whatever is to reach it.
 */
export async function startGitHub(dir: string, path = process.env.PATH) {
  const gh = findGh();
  if (!gh) throw new Error('gh is missing. Run "node test/tools/github-program.mjs", or set GH to it.');
  const [bin, config, socket] = ['bin', 'config', 'api'].map((name) => join(dir, name));
  for (const folder of [bin, config]) mkdirSync(folder, { recursive: true });
  symlinkSync(gh, join(bin, 'gh'));
  writeFileSync(join(config, 'config.yml'), `version: "1"\nhttp_unix_socket: ${socket}\n`);
  const gitEnv = { PATH: path, HOME: dir, GIT_CONFIG_NOSYSTEM: '1' };
  const nodes = new Map();
  const faults: string[] = [];

  const hub = {
    /** This account is signed in. */
    viewer: '',
    /** By `owner/name`. */
    repositories: new Map(),
    requests: [] as Request[],
    /** A list gives at most this many items at a time. */
    pageSize: 100,
    /** It sees each request first, and may reply in GitHub's place, hold the request, or return 'hang-up'. */
    before: (_request: Request): Reply | 'hang-up' | undefined | Promise<unknown> => undefined,
    /** It is awaited after a request has had its effect, and before the reply is sent. */
    after: (_request: Request): unknown => undefined,
    /** Each gets the object and the field's arguments. */
    fields: {
      'Query.viewer': () => hub.user(hub.viewer),
      'Query.node': (_, { id }) => found(nodes.get(id), `a node with the global id of '${id}'`),
      'Query.repository': (_, { owner, name }) =>
        found(hub.repositories.get(`${owner}/${name}`.toLowerCase()), `a Repository with the name '${owner}/${name}'`),
    } as Record<string, (source, args) => unknown>,
    /** Each matches `METHOD /path` of the REST API, and gets the groups and the request. */
    routes: [
      [
        /^GET \/repos\/([^/]+\/[^/]+)\/collaborators\/([^/]+)\/permission$/,
        ([name, login]) => {
          const { writers } = hub.repositories.get(name);
          if (!writers.includes(hub.viewer))
            return { status: 403, body: { message: 'Must have push access to view collaborator permission.' } };
          return { body: { permission: writers.includes(login) ? 'write' : 'read' } };
        },
      ],
    ] as [RegExp, (groups: string[], request: Request) => Reply][],

    /** Makes a thing of a type of the schema, with an id. */
    add(type: string, fields: object) {
      const node = { __typename: type, id: `${type}_${nodes.size + 1}`, ...fields };
      nodes.set(node.id, node);
      return node;
    },
    node: (id: string) => hub.fields['Query.node'](undefined, { id }),
    user: (login: string) => ({ __typename: 'User', id: `User_${login}`, login }),
    /** `writers` are the accounts with write access. `git` runs in the bare repository. */
    addRepository(nameWithOwner: string, { writers = [hub.viewer], ...more } = {}) {
      const [owner, name] = nameWithOwner.split('/');
      const bare = join(dir, `${nameWithOwner}.git`);
      execFileSync('git', ['init', '--quiet', '--bare', '--initial-branch=main', bare], { env: gitEnv });
      const git = (...args: string[]) =>
        execFileSync('git', args, { cwd: bare, env: gitEnv, encoding: 'utf8', stdio: 'pipe' }).trimEnd();
      const url = `http://${HOST}/${nameWithOwner}`;
      const fields = { name, nameWithOwner, owner: hub.user(owner), url, writers, bare, git, ...more };
      hub.repositories.set(nameWithOwner, hub.add('Repository', fields));
      return hub.repositories.get(nameWithOwner);
    },
    /** With no `login`, it signs out. GitHub refuses any other `token`. */
    signIn(login = '', token = TOKEN) {
      hub.viewer = login;
      const account = `${HOST}:\n  user: ${login}\n  oauth_token: ${token}\n`;
      writeFileSync(join(config, 'hosts.yml'), login ? account : '');
    },
  };
  hub.signIn('me');

  const paged = (list: unknown[], { first, last, after }) => {
    if (!((first ?? last) <= 100)) throw new Error('A connection needs "first" or "last", of at most 100.');
    const from = last ? Math.max(0, list.length - last) : Number(after ?? 0);
    const to = Math.min(list.length, from + (last ?? Math.min(first, hub.pageSize)));
    const pageInfo = { hasNextPage: to < list.length, hasPreviousPage: from > 0, endCursor: `${to}` };
    return { nodes: list.slice(from, to), totalCount: list.length, pageInfo };
  };
  const fieldResolver = async (source, args, context, info) => {
    const own = hub.fields[`${info.parentType.name}.${info.fieldName}`];
    const value = await (own ? own(source, args) : defaultFieldResolver(source, args, context, info));
    return Array.isArray(value) && /Connection!?$/.test(`${info.returnType}`) ? paged(value, args) : value;
  };
  const answer = async (request: Request): Promise<Reply> => {
    if (request.path === '/graphql') {
      const { query: source, variables: variableValues } = request.body;
      const { data, errors } = await graphql({ schema: schema(), source, variableValues, fieldResolver });
      for (const { originalError, message } of errors ?? [])
        if (!(originalError instanceof Refusal)) faults.push(message);
      return {
        body: { data, errors: errors?.map((error) => ({ ...error.toJSON(), type: error.originalError?.type })) },
      };
    }
    const line = `${request.method} ${request.path}`;
    const [pattern, route] = hub.routes.findLast(([known]) => known.test(line)) ?? [];
    if (!route) throw new Error(`The stand-in has no route for ${line}`);
    return route(pattern.exec(line).slice(1).map(decodeURIComponent), request);
  };

  const api = createServer(async (incoming, response) => {
    const text = `${await buffer(incoming)}`;
    const body = text ? JSON.parse(text) : undefined;
    const [, kind, operation] = /^\s*(query|mutation)\s*(\w*)/.exec(body?.query ?? '') ?? [];
    const { method, url, headers } = incoming;
    const writes = url === '/graphql' ? kind === 'mutation' : method !== 'GET';
    const request = { method, path: url.split('?')[0], operation, writes, body };
    hub.requests.push(request);
    let reply: Reply = { status: 401, body: { message: 'Bad credentials' } };
    try {
      // GitHub sends a download on to another host, which gets no token.
      const isLetIn = headers.authorization?.endsWith(TOKEN) || headers.host !== `api.${HOST}`;
      if (isLetIn) reply = (await hub.before(request)) ?? (await answer(request));
      await hub.after(request);
    } catch (error) {
      faults.push(error.stack);
      reply = { status: 500 };
    }
    if (reply === 'hang-up') return response.destroy();
    const isText = typeof reply.body === 'string';
    response.writeHead(reply.status ?? 200, {
      'Content-Type': isText ? 'text/plain' : 'application/json',
      ...reply.headers,
    });
    response.end(isText ? reply.body : JSON.stringify(reply.body ?? {}));
  });

  // Git reaches the repositories through this proxy, which hands each request to git's own server.
  const proxy = createServer(async (incoming, response) => {
    const { pathname, search } = new URL(incoming.url);
    const name = /^\/([^/]+\/[^/]+?)(\.git)?\//.exec(pathname)?.[1];
    if (/receive-pack/.test(incoming.url) && !hub.repositories.get(name)?.writers.includes(hub.viewer))
      return response.writeHead(403).end();
    const env = {
      ...{ ...gitEnv, GIT_PROJECT_ROOT: dir, GIT_HTTP_EXPORT_ALL: '1', REMOTE_USER: hub.viewer },
      ...{ PATH_INFO: pathname, QUERY_STRING: search.slice(1), REQUEST_METHOD: incoming.method },
      ...{
        CONTENT_TYPE: incoming.headers['content-type'],
        HTTP_CONTENT_ENCODING: incoming.headers['content-encoding'],
      },
    };
    const server = spawn('git', ['http-backend'], { env, stdio: ['pipe', 'pipe', 'ignore'] });
    incoming.pipe(server.stdin).on('error', () => {});
    const output = await buffer(server.stdout);
    const end = output.indexOf('\r\n\r\n');
    const header = (name: string) => new RegExp(`^${name}: (.*)`, 'm').exec(`${output.subarray(0, end)}`)?.[1];
    response.writeHead(Number.parseInt(header('Status') ?? '200', 10), {
      'Content-Type': header('Content-Type') ?? '',
    });
    response.end(output.subarray(end + 4));
  });
  await Promise.all([once(api.listen(socket), 'listening'), once(proxy.listen(0, '127.0.0.1'), 'listening')]);

  return Object.assign(hub, {
    env: {
      PATH: `${bin}:${path}`,
      GH_HOST: HOST,
      GH_CONFIG_DIR: config,
      GH_TELEMETRY: 'false',
      GIT_CONFIG_COUNT: '1',
      GIT_CONFIG_KEY_0: `http.http://${HOST}.proxy`,
      GIT_CONFIG_VALUE_0: `http://127.0.0.1:${proxy.address().port}`,
    },
    /** The names of the requests so far that would change something on GitHub. */
    writes: () => hub.requests.filter(({ writes }) => writes).map(({ operation, path }) => operation ?? path),
    close() {
      for (const server of [api, proxy]) server.close().closeAllConnections();
      if (faults.length > 0) throw new Error(`GitHub would not have answered this:\n${faults.splice(0).join('\n')}`);
    },
  });
}

/** Puts a project of `makeProject` on a stand-in, as `team/app` and its remote `origin`, until the test ends. */
export async function onGitHub(p, { writers = ['me', 'maintainer'] } = {}) {
  const hub = await startGitHub(join(p.dir, 'github'), p.env.PATH);
  onTestFinished(hub.close);
  Object.assign(p.env, hub.env);
  const repository = hub.addRepository('team/app', { writers });
  // This process answers for the stand-in, so its own git commands, which block it, must not go there.
  p.git('push', '--quiet', repository.bare, 'main');
  p.git('remote', 'add', 'origin', `${repository.url}.git`);
  p.git('update-ref', 'refs/remotes/origin/main', 'main');
  p.git('branch', '--quiet', '--set-upstream-to=origin/main', 'main');
  return { hub, repository };
}
