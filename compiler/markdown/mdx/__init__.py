"""The dialect of Docusaurus: MDX, which is Markdown with JSX and JavaScript. None of that is ever run."""
