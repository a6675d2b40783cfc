//! Works out what each kind of expression means.

use std::rc::Rc;

use sectio_parse::code::{Expr, ExprId, FILE_SCOPE, ModuleSystem};

use super::meaning::{Meaning, ScopeRef, Value};
use super::{CodeFile, Resolver};
use crate::graph::imports::Module;

/// An expression that rests on a longer chain of others than this is unknown.
const MAX_DEPTH: usize = 96;

impl Resolver<'_> {
    /// A name evaluates to its bindings. [`Self::settle`] goes on to their values.
    pub(super) fn evaluate(&mut self, file: &Rc<CodeFile>, expression: ExprId) -> Meaning {
        let key = (file.id, expression);
        if let Some(known) = self.memo.meanings.get(&key) {
            return known.clone();
        }
        if self.depth >= MAX_DEPTH {
            return Meaning::unknown();
        }
        // An expression that depends on itself finds this.
        self.memo.meanings.insert(key, Meaning::unknown());
        self.steps += 1;
        self.depth += 1;
        let mut meaning = self.evaluate_anew(file, expression);
        self.depth -= 1;
        if meaning.is_outside()
            && let Some(name) = file.symbols.last_name(expression)
            && file
                .family
                .library
                .unknown
                .contains(file.symbols.name(name))
        {
            meaning = Meaning::unknown();
        }
        self.memo.meanings.insert(key, meaning.clone());
        meaning
    }

    fn evaluate_anew(&mut self, file: &Rc<CodeFile>, expression: ExprId) -> Meaning {
        let symbols = &file.symbols;
        match *symbols.expression(expression) {
            Expr::Unknown => Meaning::unknown(),
            Expr::Literal => Meaning::outside(),
            Expr::Name(scope, name) => self.look_up(file, scope, symbols.name(name)),
            Expr::Macro(name) => self.look_up_macro(file, symbols.name(name)),
            Expr::Member(object, name) => self.evaluate_member(file, object, symbols.name(name)),
            Expr::Module(written) => self.module(file, symbols.name(written)),
            Expr::Scope(scope) => Value::Scope(ScopeRef {
                file: file.id,
                scope,
            })
            .into(),
            Expr::Super(scope) => {
                let mut supertypes = Meaning::unknown();
                for own in self.types_of(file, scope) {
                    supertypes.add(self.supertypes(own));
                }
                supertypes
            }
            Expr::Instance(of) => {
                let named = self.value_of(file, of);
                self.with_extensions(file, of, named)
            }
            Expr::Call { callee, argument } => self.call(file, callee, argument),
            Expr::Function { parameters, result } => Value::Function {
                file: file.id,
                parameters,
                result,
            }
            .into(),
            Expr::Parameter(function, position) => self.parameter(file, function, position),
            Expr::Generic { base, arguments } => self.generic(file, base, arguments),
            Expr::Collection(element) => Meaning::collection_of(self.value_of(file, element)),
            Expr::Element(collection) => {
                let collection = self.object(file, collection);
                self.element(file, &collection)
            }
            Expr::Tuple(ref items) => {
                let items = items.iter().map(|&item| self.value_of(file, item));
                Value::Tuple(items.collect()).into()
            }
            Expr::Nth(tuple, position) => {
                let tuple = self.object(file, tuple);
                self.nth(file, &tuple, position as usize)
            }
            Expr::Either(first, second) => {
                let mut either = self.evaluate(file, first);
                either.add(self.evaluate(file, second));
                either
            }
        }
    }

    /// The meaning of an expression, with no bindings left in it.
    pub(super) fn value_of(&mut self, file: &Rc<CodeFile>, expression: ExprId) -> Meaning {
        let meaning = self.evaluate(file, expression);
        self.settle(&meaning, false)
    }

    /// Replaces bindings by their values.
    pub(super) fn settle(&mut self, meaning: &Meaning, is_call: bool) -> Meaning {
        let mut settled = meaning.derived();
        let mut seen = Vec::new();
        let mut has_unknown = false;
        let mut pending = self.fitting(meaning, is_call);
        pending.reverse();
        while let Some(value) = pending.pop() {
            let Some(symbol) = value.symbol() else {
                settled.push(value);
                continue;
            };
            if seen.len() >= MAX_DEPTH || seen.contains(&symbol) {
                continue;
            }
            seen.push(symbol);
            if let Some(file) = self.file(symbol.file) {
                let inner = self.evaluate(&file, file.binding(symbol).value);
                has_unknown |= inner.is_unknown();
                settled.is_guess |= inner.is_guess || matches!(value, Value::Namesake(_));
                pending.extend(inner.values.into_iter().rev());
            }
        }
        // That one of its values is from outside does not rule out ours for the others.
        if has_unknown && settled.is_outside() {
            return Meaning::unknown();
        }
        settled
    }

    /// The value of an expression whose members are wanted. A function stands for its result
    /// there, since it must be a property or be called without brackets.
    pub(super) fn object(&mut self, file: &Rc<CodeFile>, expression: ExprId) -> Meaning {
        let meaning = self.value_of(file, expression);
        let mut object = meaning.derived();
        for value in meaning.values {
            match value {
                Value::Function { file, result, .. } => object.add(self.value_in(file, result)),
                other => object.push(other),
            }
        }
        object
    }

    pub(super) fn value_in(&mut self, file: super::FileId, expression: ExprId) -> Meaning {
        match self.file(file) {
            Some(file) => self.value_of(&file, expression),
            None => Meaning::unknown(),
        }
    }

    fn evaluate_member(&mut self, file: &Rc<CodeFile>, object: ExprId, name: &str) -> Meaning {
        let meaning = self.object(file, object);
        let meaning = self.with_extensions(file, object, meaning);
        // A qualified name need not spell out a file's path, but it mostly ends in its folder.
        if let Expr::Module(written) = *file.symbols.expression(object)
            && meaning.is_outside()
            && file.family.has_global_names
        {
            return self.look_up_qualified(file, file.symbols.name(written), name);
        }
        self.member(file, &meaning, name)
    }

    pub(super) fn module(&mut self, file: &CodeFile, written: &str) -> Meaning {
        let resolved = self.modules.resolve(&file.path, file.family, written, None);
        // Such a folder may only share its name with a package from outside.
        let is_guess = resolved.is_guess && matches!(resolved.module, Module::Folder(_));
        let value = match resolved.module {
            Module::File(file) => Value::Scope(ScopeRef {
                file,
                scope: FILE_SCOPE,
            }),
            Module::Folder(path) => Value::Folder(path.into()),
            Module::Lost => Value::Anywhere,
            Module::Outside => Value::Outside,
        };
        Meaning {
            is_guess,
            ..value.into()
        }
    }

    fn call(&mut self, file: &Rc<CodeFile>, callee: ExprId, argument: ExprId) -> Meaning {
        let named = self.evaluate(file, callee);
        let called = self.settle(&named, true);
        if !called.is_traced() {
            return self.call_library(file, callee, argument, &called);
        }
        let mut results = called.derived();
        for value in self.with_aliased_types(&called).values {
            match value {
                Value::Function { file, result, .. } => results.add(self.value_in(file, result)),
                // Calling a module calls what it exports, which is another of the values.
                Value::Scope(ScopeRef {
                    scope: FILE_SCOPE, ..
                }) if file.family.modules == ModuleSystem::Node => {}
                constructed => results.push(constructed),
            }
        }
        results
    }

    /// The same values, and for each that is an alias of a type, that type too.
    pub(super) fn with_aliased_types(&mut self, meaning: &Meaning) -> Meaning {
        let mut all = meaning.clone();
        let mut next = 0;
        while let Some(value) = all.values.get(next) {
            next += 1;
            if let Value::Scope(scope) = *value {
                all.add(self.base_of(scope));
            }
        }
        all
    }

    fn parameter(&mut self, file: &Rc<CodeFile>, function: ExprId, position: u32) -> Meaning {
        // In `slots.map(|slot| …)`, the closure takes an element.
        if let Expr::Parameter(method, _) = *file.symbols.expression(function)
            && let Expr::Member(receiver, _) = *file.symbols.expression(method)
            && position == 0
            && self.evaluate(file, method).is_outside()
        {
            let receiver = self.object(file, receiver);
            if receiver.is_traced() {
                return self.element(file, &receiver);
            }
        }
        let named = self.evaluate(file, function);
        let mut function = self.settle(&named, true);
        for class in Vec::from_iter(function.scopes()) {
            for name in file.family.constructors {
                let constructor = self.inherited_member(class, name);
                function.add(self.settle(&constructor, true));
            }
        }
        let mut taken = function.derived();
        for value in self.with_aliased_types(&function).values {
            if let Value::Function {
                file, parameters, ..
            } = value
                && let Some(file) = self.file(file)
                && let Expr::Tuple(parameters) = file.symbols.expression(parameters)
                && let Some(&parameter) = parameters.get(position as usize)
            {
                taken.add(self.value_of(&file, parameter));
            }
        }
        taken
    }

    pub(super) fn element(&mut self, file: &Rc<CodeFile>, collection: &Meaning) -> Meaning {
        let mut element = collection.derived();
        for value in self.with_aliased_types(collection).values {
            match value {
                Value::Collection(held) => element.add(Meaning::clone(&held)),
                Value::Tuple(items) => items.iter().for_each(|item| element.add(item.clone())),
                Value::Outside if file.family.is_statically_typed => element.push(Value::Outside),
                Value::Scope(scope) => {
                    if let Some(name) = file.family.library.element_member {
                        let member = self.own_member(scope, name);
                        element.add(self.settle(&member, false));
                    }
                }
                _ => {}
            }
        }
        element
    }

    fn nth(&mut self, file: &Rc<CodeFile>, tuple: &Meaning, position: usize) -> Meaning {
        let mut item = tuple.derived();
        for value in self.with_aliased_types(tuple).values {
            match value {
                Value::Tuple(items) => item.add(items.get(position).cloned().unwrap_or_default()),
                // In `slot, ok := slots[key]`, the first is the value itself.
                Value::Outside if file.family.is_statically_typed => item.push(Value::Outside),
                single if file.family.is_statically_typed && position == 0 => item.push(single),
                Value::Collection(held) => item.add(Meaning::clone(&held)),
                _ => {}
            }
        }
        item
    }
}
