import * as vscode from 'vscode';

/** Shows texts that are not the person's to edit, such as a dry run or a built-in skill. */
export class ReadOnlyTexts implements vscode.TextDocumentContentProvider, vscode.Disposable {
  private readonly texts = new Map<string, string>();
  private readonly changes = new vscode.EventEmitter<vscode.Uri>();
  private readonly registration: vscode.Disposable;
  readonly onDidChange = this.changes.event;

  /** A tab that is still open after a reload shows `lost`. */
  constructor(
    private readonly scheme: string,
    private readonly lost: string,
  ) {
    this.registration = vscode.workspace.registerTextDocumentContentProvider(scheme, this);
  }

  /** The ending of `name` decides the language. */
  async show(name: string, text: string): Promise<void> {
    const uri = vscode.Uri.from({ scheme: this.scheme, path: `/${name}` });
    this.texts.set(uri.path, text);
    this.changes.fire(uri);
    await vscode.window.showTextDocument(uri);
  }

  provideTextDocumentContent({ path }: vscode.Uri): string {
    return this.texts.get(path) ?? this.lost;
  }

  dispose(): void {
    this.registration.dispose();
    this.changes.dispose();
  }
}
