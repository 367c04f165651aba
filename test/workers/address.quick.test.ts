import { expect, test } from 'vitest';
import { userEnvironment } from '../../src/core/processes/environment';
import { queueAddress } from '../../src/core/queue/address';

const read = (url?: string) => queueAddress({ MUSTER_QUEUE: url });

test('a URL gives the host, port, database, login and TLS, and is shown without its login', () => {
  expect(read('rediss://me:p%2Fw@Queue.example:6380/2')).toMatchObject({
    host: 'queue.example',
    port: 6380,
    db: 2,
    tls: true,
    username: 'me',
    password: 'p/w',
    shown: 'Queue.example:6380',
  });
});

test.each(['localhost', '127.0.0.1', '127.8.0.1:1', '[::1]'])('%s needs no password', (host) => {
  expect(read(`redis://${host}`)).toMatchObject({ isLoopback: true, tls: false, db: 0 });
});

test.each(['192.0.2.1', 'me@queue.example', '127.0.0.1.example', 'localhost.example', '[2001:db8::1]'])(
  '%s needs a password',
  (host) => {
    expect(() => read(`rediss://${host}`)).toThrow(/has no password.*can run code on the workers.*--requirepass/);
  },
);

test.each([
  'http://:hunter2@queue.example',
  'redis://:hunter2/x@queue.example',
  'redis://:hunter2#x@queue.example',
  'redis://:hunter2%@queue.example',
  'redis://queue.example?password=hunter2',
  'redis://:hunter2@queue.example/first',
  'hunter2',
])('%s is refused without being quoted', (url) => {
  expect(() => read(url)).toThrow(/^MUSTER_QUEUE is not a URL like(?!.*hunter2)/);
});

test('no URL at all names the variable to set', () => {
  for (const url of [undefined, ' ']) expect(() => read(url)).toThrow('Set MUSTER_QUEUE to');
});

test('agents and commands do not get the URL', () => {
  expect(userEnvironment({ MUSTER_QUEUE: 'redis://localhost', HOME: '/home' })).toEqual({ HOME: '/home' });
});
