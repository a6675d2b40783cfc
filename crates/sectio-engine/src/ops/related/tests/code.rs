//! The edges in code. In the files of `check_callers`, each line that ends with `<-` must be listed
//! as a call, each that ends with `<~` as an approximate one, and no other.

use std::collections::BTreeSet;

use super::*;

fn rows(scratch: &Scratch, reference: &str, edge: Edge) -> Vec<Relation> {
    let reply = scratch.run(request(reference, &[edge]), 0);
    reply.unwrap().data.related
}

/// An approximate one has `~` before it.
fn refs(scratch: &Scratch, reference: &str, edge: Edge) -> String {
    let rows = rows(scratch, reference, edge).into_iter();
    let refs = rows.map(|row| {
        format!(
            "{}{}",
            if row.approximate { "~" } else { "" },
            row.reference
        )
    });
    refs.collect::<Vec<_>>().join(" ")
}

#[track_caller]
fn check_callers(target: &str, files: &[(&str, &str)]) {
    let scratch = Scratch::new(&[]);
    let mut expected = BTreeSet::new();
    for (path, text) in files {
        scratch.write(path, text.replace("<-\n", "\n").replace("<~\n", "\n"));
        for (number, line) in (1..).zip(text.lines()) {
            if line.ends_with("<-") || line.ends_with("<~") {
                expected.insert((path.to_string(), number, line.ends_with("<~")));
            }
        }
    }
    let mut found = BTreeSet::new();
    for row in rows(&scratch, target, Edge::Caller) {
        let path = row.reference.split(['#', ':']).next().unwrap();
        found.extend(
            row.lines
                .iter()
                .map(|&line| (path.to_owned(), line, row.approximate)),
        );
    }
    assert_eq!(found, expected);
}

#[test]
fn python_receivers_are_traced() {
    let pool = "class Pool:\n    def take(self): pass\n    def again(self):\n        self.take() <-\n\n\
        class Other:\n    def take(self): pass\n\ndef connect() -> 'Pool': pass\n";
    let user = "\
import json
import lib
from typing import Optional
from lib import Pool as P
from lib.pool import Other, connect
class Big(P):
    def __init__(self, others: list[Other], spare: Optional[P]):
        self.others = others
        self.spare = spare
    def run(self):
        self.take() <-
        super().take() <-
        self.spare.take() <-
        for other in self.others:
            other.take()
def traced():
    pool = lib.Pool()
    pool.take() <-
    pool = Other()
    pool.take()
    with connect() as opened:
        opened.take() <-
    'text'.take()
    json.take()
def untraced(anything):
    anything.take() <~
";
    let files = [
        ("lib/__init__.py", "from .pool import *\n"),
        ("lib/pool.py", pool),
        ("user.py", user),
    ];
    check_callers("lib/pool.py#Pool.take", &files);
}

#[test]
fn a_root_package_is_known_by_how_its_files_import_each_other() {
    let mut files = vec![
        ("__init__.py", ""),
        ("config.py", "def load():\n    pass\n"),
        ("log.py", "from logging.config import load\nload()\n"),
    ];
    check_callers("config.py#load", &files);
    let user = "import tides.log\nfrom tides.config import load\nload()<-\n";
    files.push(("main.py", user));
    check_callers("config.py#load", &files);
}

#[test]
fn typescript_goes_through_aliases_packages_and_reexports() {
    let user = "\
import { open } from '@acme/net'
import * as net from '@net/index'
import start from '../../packages/net/src/dial.js'
import { dial } from 'elsewhere'
export function run() {
  open() <-
  net.open() <-
  start() <-
  dial()
}
export function shadowed(open: () => void) {
  open()
}
";
    let files = [
        (
            "tsconfig.base.json",
            "{ // shared\n\"compilerOptions\": {\"paths\": {\"@net/*\": [\"packages/net/src/*\"],}}}",
        ),
        (
            "apps/web/tsconfig.json",
            r#"{"extends": "../../tsconfig.base.json"}"#,
        ),
        ("apps/web/main.ts", user),
        (
            "packages/net/package.json",
            r#"{"name": "@acme/net", "exports": {".": {"import": "./dist/index.mjs"}}}"#,
        ),
        ("packages/net/src/index.ts", "export * from './named'\n"),
        (
            "packages/net/src/named.ts",
            "export { dial as open } from './dial'\n",
        ),
        (
            "packages/net/src/dial.ts",
            "export function dial() {}\nexport default dial\n",
        ),
    ];
    check_callers("packages/net/src/dial.ts#dial", &files);
}

#[test]
fn typescript_receivers_are_traced() {
    let text = "\
class Pool { take() {} }
class Other { take() {} }
interface Options { pools: Map<string, Pool> }
function each(visit: (pool: Pool) => void) {}
class User {
  other = new Other()
  constructor(private pool: Pool) {}
  async run({ pools }: Options, later: Promise<Pool[]>) {
    this.pool.take() <-
    this.other.take()
    pools.get('a')!.take() <-
    for (const pool of await later) pool.take() <-
    each((pool) => pool.take()) <-
  }
}
";
    check_callers("a.ts#Pool.take", &[("a.ts", text)]);
}

#[test]
fn a_private_method_has_callers() {
    let text = "class Pool {\n  #fill() {}\n  take() {\n    this.#fill() <-\n  }\n}\n";
    check_callers("a.js#Pool.fill", &[("a.js", text)]);
}

#[test]
fn commonjs_exports_are_traced() {
    let user = "const { dial } = require('./net')\nconst net = require('./net')\nconst other = require('./other')\n\
        dial() <-\nnet.dial(); <-\n(0, net.dial)() <-\nother.dial()\n";
    let files = [
        ("net.js", "function dial() {}\nmodule.exports = { dial }\n"),
        ("other.js", "exports.dial = function () {}\n"),
        ("user.js", user),
    ];
    check_callers("net.js#dial", &files);

    let own = "exports.dial = function () {}\nexports.redial = function (dial) {\n  \
        exports.dial() <-\n  module.exports.dial() <-\n  dial()\n}\n";
    check_callers("own.js#dial", &[("own.js", own)]);
}

#[test]
fn go_receivers_are_traced() {
    let user = "\
package main
import ( \"bytes\"; p \"example.com/m/pool\" )
type Big struct { *p.Pool; others []p.Other }
func run(big Big, buffer *bytes.Buffer, value any) {
	big.Take() <-
	big.Pool.Take() <-
	for _, other := range big.others { other.Take() }
	buffer.Take()
	pool, err := p.New()
	pool.Take() <-
	err.Take()
	switch typed := value.(type) {
	case *p.Pool: typed.Take() <-
	case p.Other: typed.Take()
	}
}
";
    let files = [
        ("go.mod", "module example.com/m\n"),
        (
            "pool/types.go",
            "package pool\ntype Pool struct{}\ntype Other struct{}\nfunc New() (*Pool, error) {}\n",
        ),
        (
            "pool/take.go",
            "package pool\nfunc (p *Pool) Take() {}\nfunc (o Other) Take() {}\n",
        ),
        ("main.go", user),
    ];
    check_callers("pool/take.go#Pool.Take", &files);
}

#[test]
fn without_a_go_mod_a_package_is_the_folder_that_its_path_ends_in() {
    let user = "package main\nimport ( \"example.com/m/pool\"; \"example.com/m/store\" )\n\
        func run() {\n\tpool.New() <~\n\tstore.New()\n}\n";
    let files = [
        ("pool/a.go", "package pool\nfunc New() {}\n"),
        ("store/a.go", "package store\nfunc New() {}\n"),
        ("main.go", user),
    ];
    check_callers("pool/a.go#New", &files);
}

#[test]
fn rust_receivers_are_traced() {
    let pool = "pub struct Pool;\npub struct Other;\n\
        impl Pool {\n    pub fn open() -> Result<Self, ()> {}\n    pub fn take(&self) {}\n}\n\
        impl Other {\n    pub fn take(&self) {}\n}\n";
    let user = "\
use net_lib::{Pool as P, pool::Other};
enum Held { One(Box<P>), Another { other: Other } }
fn run(held: Held, all: &[P], maybe: Option<Other>) {
    let pool = P::open()?;
    pool.take(); <-
    assert!(pool.take()); <-
    P::take(&pool); <-
    maybe.take();
    all.iter().for_each(|pool| pool.take()); <-
    match held {
        Held::One(pool) => pool.take(), <-
        Held::Another { other } => other.take(),
    }
}
";
    let files = [
        ("net/Cargo.toml", "[package]\nname = \"net-lib\"\n"),
        (
            "net/src/lib.rs",
            "pub mod pool;\npub use self::pool::Pool;\n",
        ),
        ("net/src/pool.rs", pool),
        ("app/src/main.rs", user),
    ];
    check_callers("net/src/pool.rs#Pool.take", &files);
}

#[test]
fn a_rust_trait_on_an_outside_type_is_traced() {
    let text = "\
trait Wide { fn wide(self); }
impl Wide for u8 { fn wide(self) {} }
impl Wide for u16 { fn wide(self) {} }
fn run(small: u8, large: u16) {
    small.wide(); <-
    large.wide();
}
";
    check_callers("a.rs#u8.wide", &[("a.rs", text)]);
}

#[test]
fn calls_of_a_common_name_are_listed_where_the_type_is_named_and_else_counted() {
    let classes = (0..5).map(|it| format!("class Model{it}:\n    def save(self): pass\n"));
    let scratch = Scratch::new(&[
        ("models.py", &classes.collect::<String>()),
        ("near.py", "from models import Model1\ndef f(x): x.save()\n"),
        ("far.py", "def g(x): x.save()\n"),
    ]);
    let reply = scratch.run(request("models.py#Model1.save", &[Edge::Caller]), 0);
    expect![[r#"
        warning: left out 1 call of models.py#Model1.save on unknown receivers in files that never name this type, since many types have such a method; grep finds them
        caller (approximate)
          near.py#f  ~7 tok  line 2
    "#]]
    .assert_eq(&reply.unwrap().whole_text());
}

#[test]
fn a_rust_path_does_not_start_at_a_variable() {
    let user =
        "use crate::headers;\nfn run(headers: Vec<u8>) {\n    headers::parse(&headers); <-\n}\n";
    let files = [
        ("src/lib.rs", "mod headers;\nmod user;\n"),
        ("src/headers.rs", "pub fn parse() {}\n"),
        ("src/user.rs", user),
    ];
    check_callers("src/headers.rs#parse", &files);
}

#[test]
fn modules_may_import_from_the_one_that_reexports_them() {
    let files = [
        ("all.ts", "export * from './user'\nexport * from './dial'\n"),
        ("user.ts", "import { dial } from './all'\ndial() <-\n"),
        ("dial.ts", "export function dial() {}\n"),
    ];
    check_callers("dial.ts#dial", &files);
}

#[test]
fn the_other_languages_trace_a_declared_or_constructed_type() {
    #[rustfmt::skip]
    let cases = [
        ("a.java", "class Pool { void take() {} }\nclass Other { void take() {} }\nclass U {\n Pool p;\n void f(Other o) {\n  p.take(); <-\n  o.take();\n }\n}\n"),
        ("a.kt", "class Pool {\n fun take() {}\n}\nclass Other {\n fun take() {}\n}\nfun f(o: Other) {\n val p = Pool()\n p.take() <-\n o.take()\n}\n"),
        ("a.cs", "class Pool { void take() {} }\nclass Other { void take() {} }\nclass U {\n void f(Other o) {\n  var p = new Pool();\n  p.take(); <-\n  o.take();\n }\n}\n"),
        ("a.scala", "class Pool { def take() = 1 }\nclass Other { def take() = 1 }\ndef f(o: Other) = {\n val p = new Pool()\n p.take() <-\n o.take()\n}\n"),
        ("a.swift", "class Pool {\n func take() {}\n}\nclass Other {\n func take() {}\n}\nfunc f(o: Other) {\n let p = Pool()\n p.take() <-\n o.take()\n}\n"),
        ("a.php", "<?php\nclass Pool { function take() {} }\nclass Other { function take() {} }\nfunction f(Other $o) {\n $p = new Pool();\n $p->take(); <-\n $o->take();\n}\n"),
        ("a.rb", "class Pool\n def take; end\n def again\n  take.round <-\n end\n def shadowed(take)\n  take\n end\nend\nclass Other\n def take; end\nend\ndef f\n Pool.new.take <-\n Other.new.take\nend\n"),
        ("a.dart", "class Pool { void take() {} }\nclass Other { void take() {} }\nvoid f(Other o) {\n var p = Pool();\n p.take(); <-\n o.take();\n}\n"),
        ("a.cpp", "class Pool { void take() {} };\nclass Other { void take() {} };\nvoid f(const Other &o, std::unique_ptr<Pool> p) {\n p->take(); <-\n o.take();\n Pool q;\n q.take(); <-\n}\n"),
        ("a.zig", "const Pool = struct {\n fn take() void {}\n};\nconst Other = struct {\n fn take() void {}\n};\nfn f(p: *Pool, o: Other) void {\n p.take(); <-\n o.take();\n}\n"),
        ("a.lua", "local Pool = {}\nlocal Other = {}\nfunction Pool.take() end\nfunction Other.take() end\nfunction f()\n Pool.take() <-\n Other.take()\nend\n"),
        ("a.ex", "defmodule Pool do\n def take(a), do: a\nend\ndefmodule Other do\n def take(a), do: a\n def f() do\n  Pool.take(1) <-\n  take(1)\n end\nend\n"),
    ];
    for (path, text) in cases {
        check_callers(&format!("{path}#Pool.take"), &[(path, text)]);
    }
}

#[test]
fn c_goes_by_linkage_and_includes() {
    let user = "#include <net/dial.h>\n#define REDIAL(x) dial(x) <-\n\
        int run(struct ops *ops)\n{\n\tops->dial(1);\n\treturn 2 * dial(1); <-\n}\n\
        static struct ops table = {\n\t.dial = dial,\n};\n";
    let files = [
        ("include/net/dial.h", "int dial(int port);\n"),
        ("net/dial.c", "int dial(int port)\n{\n\treturn 0;\n}\n"),
        (
            "own.c",
            "static int dial(void) { return 1; }\nint own(void) { return dial(); }\n",
        ),
        ("user.c", user),
    ];
    check_callers("net/dial.c#dial", &files);
    let scratch = Scratch::new(&files);
    assert_eq!(refs(&scratch, "net/dial.c#dial", Edge::Use), "user.c#table");
    assert_eq!(
        refs(&scratch, "include/net/dial.h", Edge::Importer),
        "user.c"
    );
}

#[test]
fn a_class_has_subtypes_uses_and_callers_through_its_base() {
    let scratch = Scratch::new(&[
        (
            "base.py",
            "class Base:\n    def step(self): pass\n    def run(self): self.step()\n",
        ),
        (
            "sub.py",
            "from base import Base\nclass Sub(Base):\n    def step(self): pass\n",
        ),
        (
            "app.py",
            "from sub import Sub\ndef a(x): x.step()\ndef b(x: Sub): x.step()\ndef c(): Sub()\n",
        ),
    ]);
    let all = [
        Edge::Supertype,
        Edge::Subtype,
        Edge::Caller,
        Edge::Importer,
        Edge::Use,
    ];
    let shown = ["sub.py#Sub", "sub.py#Sub.step"].map(|it| scratch.text(request(it, &all), 0));
    expect![[r#"
        supertype
          base.py#Base  ~19 tok
        caller
          app.py#b  ~8 tok  line 3
          app.py#c  ~5 tok  line 4
        importer
          app.py  ~26 tok
        use
          app.py#b  ~8 tok  line 3
        --
        caller
          app.py#b  ~8 tok  line 3
          base.py#Base.run  ~9 tok  line 3  (through Base.step)
        caller (approximate)
          app.py#a  ~7 tok  line 2
    "#]]
    .assert_eq(&shown.join("--\n"));
    assert_eq!(refs(&scratch, "base.py#Base", Edge::Subtype), "sub.py#Sub");
}

#[test]
fn a_go_type_lists_its_methods_and_its_interfaces() {
    let scratch = Scratch::new(&[
        ("go.mod", "module m\n"),
        (
            "a.go",
            "package m\ntype Taker interface { Take(); Give() }\ntype Pool struct{}\ntype Half struct{}\nfunc F(t Taker) { t.Take() }\n",
        ),
        (
            "b.go",
            "package m\nfunc (Pool) Take() {}\nfunc (*Pool) Give() {}\nfunc (Half) Take() {}\n",
        ),
    ]);
    assert_eq!(
        refs(&scratch, "a.go#Pool", Edge::Child),
        "b.go#Pool.Take b.go#Pool.Give"
    );
    assert_eq!(refs(&scratch, "a.go#Pool", Edge::Supertype), "~a.go#Taker");
    assert_eq!(refs(&scratch, "a.go#Taker", Edge::Subtype), "~a.go#Pool");
    assert_eq!(refs(&scratch, "b.go#Pool.Take", Edge::Caller), "a.go#F");
    assert_eq!(refs(&scratch, "b.go#Half.Take", Edge::Caller), "");
}

#[test]
fn files_are_counted_by_their_importers() {
    let scratch = Scratch::new(&[
        ("go.mod", "module m\n"),
        ("pool/a.go", "package pool\nfunc New() {}\n"),
        ("pool/a_test.go", "package pool\n"),
        (
            "main.go",
            "package main\nimport \"m/pool\"\nfunc main() { pool.New() }\n",
        ),
        ("lib/net.py", "def dial(): pass\n"),
        ("a.py", "import lib.net\nfrom lib.net import dial\n"),
        ("b.py", "from lib import net\nnet.dial()\n"),
    ]);
    let call = Call::unlimited();
    let mut graph = Graph::new(scratch.workspace.index(), &call);
    let counts = BTreeSet::from_iter(graph.dependents("").unwrap());
    assert_eq!(
        counts,
        [("lib/net.py".into(), 2), ("pool/a.go".into(), 1)].into()
    );
    assert_eq!(graph.dependents("pool").unwrap().len(), 1);
    assert_eq!(graph.mentions(&["dial", "New", "none"]).unwrap(), [2, 1, 0]);
    assert_eq!(refs(&scratch, "pool", Edge::Importer), "main.go");
}

#[test]
fn a_row_whose_file_changed_after_the_refresh_is_left_out() {
    let scratch = Scratch::new(&[
        ("a.py", "def dial(): pass\n"),
        ("b.py", "from a import dial\ndef b(): dial()\n"),
        ("c.py", "from a import dial\ndef c(): dial()\n"),
    ]);
    let call = Call::unlimited();
    let mut graph = Graph::new(scratch.workspace.index(), &call);
    // This refreshes the index, which the graph does only once.
    graph.mentions(&[]).unwrap();
    scratch.write("b.py", "def b(): pass\n");
    let start = Node::resolve(scratch.workspace.documents(), "a.py#dial").unwrap();
    let reply = request("a.py#dial", &[Edge::Caller]).reply(graph, &start, &call);
    expect![[r#"
        warning: left out 1 row in files that have just changed; ask again
        caller
          c.py#c  ~5 tok  line 2
    "#]]
    .assert_eq(&reply.unwrap().whole_text());
}

#[test]
fn definitions_that_depend_on_themselves_end() {
    let scratch = Scratch::new(&[
        (
            "a.py",
            "from b import *\nfrom b import f, B\nclass A(B):\n    def go(self): f().x.go(); self.y()\nx = x.y\n",
        ),
        (
            "b.py",
            "from a import *\nfrom a import f, A\nclass B(A): pass\n",
        ),
    ]);
    assert_eq!(refs(&scratch, "a.py#A", Edge::Supertype), "b.py#B");
    assert_eq!(refs(&scratch, "a.py#A.go", Edge::Callee), "");
}

#[test]
fn ten_times_the_namesakes_take_ten_times_the_work() {
    let steps = |count: usize, reference: &str| {
        let scratch = Scratch::new(&[]);
        let model = |it| {
            format!("class Model{it}:\n    def to_dict(self):\n        return self.a.to_dict()\n")
        };
        scratch.write("m.py", (0..count).map(model).collect::<String>());
        for number in 0..count / 4 {
            scratch.write(&format!("{number}.py"), model(number));
            scratch.write(&format!("{number}/a.c"), "int init(void) { return 0; }\n");
            scratch.write(
                &format!("{number}/b.c"),
                "int run(void) { return init(); }\n",
            );
        }
        let call = Call::unlimited();
        let mut graph = Graph::new(scratch.workspace.index(), &call);
        let start = Node::resolve(scratch.workspace.documents(), reference).unwrap();
        request(reference, &[]).steps(&mut graph, &start).unwrap();
        graph.steps_taken()
    };
    for reference in ["m.py", "m.py#Model1.to_dict", "1/a.c#init"] {
        let few = steps(20, reference);
        let many = steps(200, reference);
        assert!(
            few < many && many <= 11 * few,
            "{reference}: {few}, then {many}"
        );
    }
}
