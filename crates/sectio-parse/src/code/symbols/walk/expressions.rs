//! Reads the nodes that refer to something: names, members, calls and imports.

use tree_sitter::Node;

use super::Walker;
use crate::code::name::unquoted;
use crate::code::path::NodePath;
use crate::code::symbols::form::Form;
use crate::code::symbols::{BindingKind, Expr, ExprId, LITERAL, ReferenceKind, UNKNOWN};

/// A list's first few elements stand for all of them.
const ELEMENTS_SAMPLED: usize = 3;
/// Groups in an import that are nested deeper than this are not expanded.
const MAX_GROUP_DEPTH: usize = 8;

impl<'t> Walker<'_, 't> {
    pub(super) fn read_form(&mut self, node: Node<'t>, form: Form) -> ExprId {
        match form {
            Form::Literal => return LITERAL,
            Form::OwnField => {
                let own = self.own_instance();
                return self.refer_to_member(own, node);
            }
            Form::Member(object, name) => return self.read_member(node, object, name),
            Form::Call(callee, arguments) => return self.read_call(node, callee, arguments),
            Form::MethodCall(object, name, arguments) => {
                return self.read_method_call(node, object, name, arguments);
            }
            Form::Same(path) => return self.value_at(node, path),
            Form::Branches(first, second) => {
                let first = self.value_at(node, first);
                let second = self.value_at(node, second);
                return self.out.either(first, second);
            }
            Form::Instance(path) => {
                if let Some(named) = self.first(node, path) {
                    return self.instance_of(named);
                }
            }
            Form::Generic(base, arguments) => return self.read_generic(node, base, arguments),
            Form::Collection(path) => return self.read_collection(node, path),
            Form::Element(path) => {
                let collection = self.value_at(node, path);
                return self.out.derived(collection, Expr::Element);
            }
            Form::Tuple(path) => return self.read_tuple(node, path),
            Form::Custom(read) => return read(self, node),
            Form::Labels(path) => {
                for label in self.all(node, path) {
                    self.skip(label);
                }
            }
            Form::Declare(declaration) => return self.read_declaration(node, declaration),
            Form::Assign(declaration) => return self.read_assignment(node, declaration),
            Form::Loop(pattern, collection) => {
                let collection = self.value_at(node, collection);
                let element = self.out.derived(collection, Expr::Element);
                if let Some(pattern) = self.first(node, pattern) {
                    self.declare_pattern(pattern, element);
                }
            }
            Form::Return(path) => self.read_return(node, path),
            Form::Include(path) => return self.read_include(node, path),
            Form::ImportQualified(path) => self.read_qualified_import(node, path),
            // These either are only patterns or take over the whole node.
            Form::Destructure(..)
            | Form::Name
            | Form::Opaque
            | Form::Function
            | Form::Object
            | Form::Class
            | Form::Block(_) => {}
        }
        UNKNOWN
    }

    pub fn read_name(&mut self, node: Node<'t>) -> ExprId {
        // Of a dotted name that is one token, as a module's is in Elixir, the end is enough.
        let written = self.text_of(node).rsplit('.').next().unwrap_or_default();
        if let Some(value) = self.without_lookup(written) {
            return value;
        }
        let name = self.free_name(written);
        let offset = self.offset_of(node);
        if self.forms.bare_names_are_calls && !written.starts_with(char::is_uppercase) {
            self.out.refer(offset, ReferenceKind::Call, name);
            return self.call_of(name, Vec::new());
        }
        self.out.refer(offset, ReferenceKind::Use, name);
        name
    }

    /// The value of a local variable, or of a word such as `self` or `super`.
    fn without_lookup(&mut self, written: &str) -> Option<ExprId> {
        let family = &self.language.family;
        let name = self.out.name(written);
        if let Some(value) = self.locals.get(name) {
            return Some(value);
        }
        if family.self_words.contains(&written) {
            return Some(self.own_instance());
        }
        if family.own_type_words.contains(&written) {
            return Some(self.context.own_type.map_or(UNKNOWN, |(_, named)| named));
        }
        if family.super_words.contains(&written) {
            return Some(match self.context.own_type {
                Some((scope, _)) => self.out.expression(Expr::Super(scope)),
                None => UNKNOWN,
            });
        }
        None
    }

    /// A name as the scopes around the current node define it.
    pub fn free_name(&mut self, written: &str) -> ExprId {
        let name = self.out.name(written);
        self.locals.last_missed_in.insert(name, self.context.scope);
        self.out.expression(Expr::Name(self.context.scope, name))
    }

    /// The value of `self`.
    pub fn own_instance(&mut self) -> ExprId {
        match self.context.own_type {
            Some((_, named)) => self.out.instance(named),
            None => UNKNOWN,
        }
    }

    pub fn read_member(&mut self, node: Node<'t>, object: NodePath, name: NodePath) -> ExprId {
        let object = match self.first(node, object) {
            Some(object) => self.value(object),
            None => UNKNOWN,
        };
        match self.first(node, name) {
            Some(name) => self.refer_to_member(object, name),
            None => UNKNOWN,
        }
    }

    /// The member of `object` that the node `name` names.
    pub fn refer_to_member(&mut self, object: ExprId, name: Node<'t>) -> ExprId {
        self.skip(name);
        let member = self.out.member(object, self.text_of(name));
        self.out
            .refer(self.offset_of(name), ReferenceKind::Use, member);
        member
    }

    /// Reads a node that names something for this purpose.
    pub fn refer(&mut self, node: Node<'t>, kind: ReferenceKind) -> ExprId {
        let first = self.out.reference_count();
        let value = self.value(node);
        let named = match *self.out.symbols().expression(value) {
            Expr::Generic { base, .. } => base,
            _ => value,
        };
        // There is no reference yet if the node is a local variable that stands for a function.
        if !self.out.reclassify(first, named, kind) {
            self.out.refer(self.offset_of(node), kind, named);
        }
        value
    }

    pub fn read_call(&mut self, node: Node<'t>, callee: NodePath, arguments: NodePath) -> ExprId {
        let Some(callee) = self.first(node, callee) else {
            return UNKNOWN;
        };
        let callee = self.refer(callee, ReferenceKind::Call);
        self.call_of(callee, self.all(node, arguments))
    }

    fn read_method_call(
        &mut self,
        node: Node<'t>,
        object: NodePath,
        name: NodePath,
        arguments: NodePath,
    ) -> ExprId {
        let Some(name) = self.first(node, name) else {
            return UNKNOWN;
        };
        // It is the name in a definition that is written as a call.
        if self.read_ahead.contains_key(&name.id()) {
            return UNKNOWN;
        }
        self.skip(name);
        let written = self.text_of(name);
        let callee = match self.first(node, object) {
            // To call the method that makes an instance is to call the type.
            Some(class) if self.language.family.allocator == Some(written) => {
                let class = self.refer(class, ReferenceKind::Call);
                return self.call_of(class, self.all(node, arguments));
            }
            Some(object) => {
                let object = self.value(object);
                self.out.member(object, written)
            }
            None => self.free_name(written),
        };
        self.out
            .refer(self.offset_of(name), ReferenceKind::Call, callee);
        self.call_of(callee, self.all(node, arguments))
    }

    /// Reads the arguments, and returns the result.
    fn call_of(&mut self, callee: ExprId, arguments: Vec<Node<'t>>) -> ExprId {
        let mut first = None;
        for (position, argument) in (0..).zip(arguments) {
            if matches!(self.dispatch.forms(argument), [Form::Function]) {
                let expected = |callee| Expr::Parameter(callee, position);
                self.context.expected = self.out.derived(callee, expected);
            }
            let value = self.value(argument);
            self.context.expected = UNKNOWN;
            first.get_or_insert(value);
        }
        let argument = first.unwrap_or(LITERAL);
        self.out
            .derived(callee, |callee| Expr::Call { callee, argument })
    }

    pub fn read_generic(&mut self, node: Node<'t>, base: NodePath, arguments: NodePath) -> ExprId {
        let mut values = Vec::new();
        for argument in self.all(node, arguments) {
            values.push(self.instance_of(argument));
        }
        let arguments = self.out.tuple(values);
        let base = self.value_at(node, base);
        self.out
            .derived(base, |base| Expr::Generic { base, arguments })
    }

    pub fn read_collection(&mut self, node: Node<'t>, path: NodePath) -> ExprId {
        let mut any = UNKNOWN;
        for element in self.all(node, path).into_iter().take(ELEMENTS_SAMPLED) {
            let value = self.value(element);
            any = self.out.either(any, value);
        }
        self.out.expression(Expr::Collection(any))
    }

    fn read_tuple(&mut self, node: Node<'t>, path: NodePath) -> ExprId {
        let items = self.all(node, path);
        let values: Vec<_> = items.into_iter().map(|item| self.value(item)).collect();
        match values[..] {
            [only] => only,
            _ if values.iter().all(|&value| value <= LITERAL) => {
                let any = values.into_iter().min().unwrap_or(UNKNOWN);
                self.out.expression(Expr::Collection(any))
            }
            _ => self.out.tuple(values),
        }
    }

    /// Returns the last of the modules.
    fn read_include(&mut self, node: Node<'t>, path: NodePath) -> ExprId {
        let mut last = UNKNOWN;
        for module in self.all(node, path) {
            last = self.import(module);
        }
        last
    }

    /// Records the import of the module that a node names, and returns that module.
    pub fn import(&mut self, module: Node<'t>) -> ExprId {
        self.skip(module);
        let written = unquoted(self.text_of(module).trim());
        self.out.import(self.offset_of(module), written, None);
        self.out.module(written)
    }

    /// Gives an imported thing a name in the current scope.
    pub fn bind_import(&mut self, node: Node<'t>, name: &str, value: ExprId) {
        let offset = self.offset_of(node);
        let name = self.out.name(name);
        self.out
            .bind(offset, self.context.scope, name, BindingKind::Alias, value);
        self.out.refer(offset, ReferenceKind::Import, value);
    }

    /// Makes all the members of a module or a type members of the current scope.
    pub fn inherit(&mut self, from: ExprId) {
        if from > LITERAL {
            self.out.scope_mut(self.context.scope).inherits.push(from);
        }
    }

    /// These are read from their text, which is much the same in all languages.
    fn read_qualified_import(&mut self, node: Node<'t>, path: NodePath) {
        for clause in self.all(node, path) {
            self.skip_children(clause);
            let mut written = self.text_of(clause).trim_end().trim_end_matches(';');
            for keyword in ["import ", "use ", "static ", "function ", "const "] {
                written = written.trim_start().trim_start_matches(keyword);
            }
            let mut names = Vec::new();
            expand_groups("", written, 0, &mut names);
            for (qualified, alias) in names {
                let last = qualified.rsplit(['.', '\\']).next().unwrap_or_default();
                if matches!(last, "*" | "_") {
                    continue;
                }
                self.out.import(self.offset_of(clause), &qualified, None);
                let module = self.out.module(&qualified);
                let value = self.out.member(module, last);
                self.bind_import(clause, alias.unwrap_or(last), value);
            }
        }
    }
}

/// Adds `a.b` and `a.c.d` with the alias `e`, for `a.{b, c.d as e}`.
fn expand_groups<'a>(
    prefix: &str,
    tree: &'a str,
    depth: usize,
    names: &mut Vec<(String, Option<&'a str>)>,
) {
    let mut open_groups = 0_i32;
    let members = tree.split(|character| {
        match character {
            '{' => open_groups += 1,
            '}' => open_groups -= 1,
            _ => {}
        }
        character == ',' && open_groups == 0
    });
    for member in members {
        if depth < MAX_GROUP_DEPTH
            && let Some((path, group)) = member.split_once('{')
        {
            let inside = group.trim_end().strip_suffix('}').unwrap_or(group);
            expand_groups(
                &format!("{prefix}{}", path.trim()),
                inside,
                depth + 1,
                names,
            );
            continue;
        }
        let mut words = member.split_whitespace();
        if let Some(name) = words.next() {
            names.push((format!("{prefix}{name}"), words.nth(1)));
        }
    }
}
