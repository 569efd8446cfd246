//! Seeded random programs in the subset, over the items of `src/kernel/common.rs`.
//!
//! They cannot panic or run forever, and their float arithmetic is exact, so that a GPU must agree too.

use fastrand::Rng;

/// The variables that every function has.
const PROLOGUE: &str = "let mut x = seed; let mut y = seed.rotate_left(11) ^ 0x9e37_79b9; let mut f = small(seed >> 3);
    let mut pair = Pair { b: seed >> 7, a: seed & 63 }; let mut row = [seed >> 9, 1, y >> 5, 3];";
const EPILOGUE: &str = "out.word(x ^ y.rotate_left(3)); out.float(f); out.pair(pair);
    out.word(row[0] ^ row[1].rotate_left(8) ^ row[2].rotate_left(16) ^ row[3].rotate_left(24));";

#[derive(Clone, Copy, PartialEq)]
enum Returns {
    Nothing,
    Number,
    Option,
}

struct Generator {
    random: Rng,
    seed: u64,
    returns: Returns,
    /// Immutable `u32`s in scope.
    numbers: Vec<String>,
    loop_depth: u32,
}

/// The case `random_{seed}` and two helpers for it.
pub fn program(seed: u64) -> String {
    let function = |returns, signature: String, prologue: &str, size, result: &str| {
        let random = Rng::with_seed(seed * 3 + returns as u64);
        let mut generator = Generator { random, seed, returns, numbers: vec!["seed".to_owned()], loop_depth: 0 };
        let body = generator.statements(size, 2);
        format!("{signature} {{\n{prologue}{PROLOGUE}\n{body}{EPILOGUE}\n{result}\n}}\n\n")
    };
    let (shared, out) = ("world: &World, seed: u32", "out: &mut impl Log");
    let number = format!("fn number_{seed}({shared}, target: &mut Pair, {out}) -> u32");
    let option = format!("fn option_{seed}({shared}, {out}) -> Option<Pair>");
    let case = format!("#[inline(never)]\npub fn random_{seed}(world: &World, input: Input, {out})");
    function(Returns::Number, number, "", 3, "y")
        + &function(Returns::Option, option, "", 3, "Some(pair)")
        + &function(Returns::Nothing, case, "let seed = input.a; ", 6, "")
}

impl Generator {
    fn choose<'a>(&mut self, options: &[&'a str]) -> &'a str {
        options[self.random.usize(..options.len())]
    }

    /// Fills the holes of a template: `$n` with a number, `$b` a condition, `$f` a float, `$o` an option, `$p` a place,
    /// `$u` a uniform number, `$s` statements and `$e` an exit.
    fn fill(&mut self, template: &str, depth: u32) -> String {
        let mut pieces = template.split('$');
        let mut text = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let (hole, rest) = piece.split_at(1);
            text += &match hole {
                "n" => self.number(depth.saturating_sub(1)),
                "b" => self.condition(depth.saturating_sub(1)),
                "f" => self.float(depth.saturating_sub(1)),
                "o" => self.option(depth.saturating_sub(1)),
                "p" => self.place(),
                "u" => self.choose(&["world.settings.small", "2_u32", "STEPS[1]", "world.words.at(5)"]).to_owned(),
                "s" => self.statements(2, depth - 1),
                "e" => self.exit(),
                _ => unreachable!("no such hole"),
            };
            text += rest;
        }
        text
    }

    fn expand(&mut self, templates: &[&str], depth: u32) -> String {
        let template = self.choose(templates);
        self.fill(template, depth)
    }

    fn number(&mut self, depth: u32) -> String {
        if depth == 0 {
            return match self.random.u32(..4) {
                0 => self.numbers[self.random.usize(..self.numbers.len())].clone(),
                _ => self.expand(&["x", "y", "x", "y", "pair.a", "pair.b", "row[2]", "$u", "0xdead_beef_u32"], 0),
            };
        }
        let templates = [
            "$n.wrapping_add($n)",
            "$n.wrapping_sub($n)",
            "$n.wrapping_mul($n)",
            "($n ^ $n)",
            "($n >> ($n & 31))",
            "(($n << 3_u32) | !$n)",
            "($n % ($n & 7 | 1))",
            "$n.min($n)",
            "((($n as i32) >> 2_u32) as u32)",
            "mul_high($n, $n)",
            "($f as i32 as u32)",
            "u32::from($b)",
            "(if $b { $n } else { $n })",
            "(if $b { bump(&mut x) } else { $n })",
            "(match kind_of($n) { Kind::Low | Kind::High => $n, Kind::Middle if $b => 7, _ => $n })",
            "($n ^ bump(&mut y))",
            "row[($n & 3) as usize]",
            "STEPS[($n % 5) as usize]",
            "world.words.at($n & 63)",
            "world.samples.at($n & 15).ids[($n % 3) as usize]",
            "$o.unwrap_or(pair).b",
            "(Pair { b: bump(&mut x), a: $n }).mixed()",
        ];
        self.expand(&templates, depth)
    }

    fn condition(&mut self, depth: u32) -> String {
        let simple = ["($n & 1 == 0)", "($n & 7 != 3)", "($n % 19 == 0)", "($n < $n)", "($u & 1 == 1)", "($f <= $f)"];
        let compound = ["($b && $b)", "($b || $b)", "(!$b ^ $b)", "($b && bump(&mut y) & 2 == 0)", "$o.is_some()"];
        if depth > 0 && self.random.bool() { self.expand(&compound, depth) } else { self.expand(&simple, depth) }
    }

    fn float(&mut self, depth: u32) -> String {
        let compound = ["($f - $f)", "f.mul_add(small($n), $f)", "max($f, -$f)", "($f * 0.5).floor().abs()"];
        self.expand(if depth == 0 { &["f", "small(x)", "1.5_f32"] } else { &compound }, depth)
    }

    fn option(&mut self, depth: u32) -> String {
        self.expand(&["checked($n)", "(if $b { None } else { Some(Pair { a: $n, ..pair }) })"], depth)
    }

    fn place(&mut self) -> String {
        let places = ["x", "y", "pair.a", "pair.b", "row[1]", "row[($n & 3) as usize]"];
        match self.returns == Returns::Number && self.random.u32(..3) == 0 {
            true => "target.a".to_owned(),
            false => self.expand(&places, 0),
        }
    }

    fn exit(&mut self) -> String {
        let exits: &[_] = match self.returns {
            _ if self.loop_depth > 0 && self.random.u32(..4) != 0 => &["break", "continue"],
            Returns::Nothing => &["return"],
            Returns::Number => &["return $n"],
            Returns::Option => &["return None", "return $o", "return Some(pair)"],
        };
        self.expand(exits, 1)
    }

    fn statements(&mut self, count: u32, depth: u32) -> String {
        let numbers = self.numbers.len();
        let text = (0..count).map(|_| self.statement(depth) + "\n").collect();
        self.numbers.truncate(numbers);
        text
    }

    fn statement(&mut self, depth: u32) -> String {
        let simple = [
            "$p = $n;",
            "$p ^= $n;",
            "f = small(($f * 4.0) as i32 as u32);",
            "out.word($n);",
            "bump(&mut $p);",
            "if $b && $b { $e; }",
            "let Some(found) = $o else { $e }; x ^= found.a;",
            "{ let mut own = $n; if $b { own ^= $n; if $b { $e; } own = !own; } y ^= own; }",
        ];
        let branches = [
            "if $b {\n$s}",
            "if $b {\n$s} else if $b {\n$s$e;\n} else {\n$s}",
            "match $n & 3 { 0 => {\n$s} 1..=2 => { if $b { $e; } } _ => {\n$s} }",
            "if $b && let Some(found) = $o { y ^= found.b;\n$s}",
        ];
        match (self.random.u32(..if depth == 0 { 5 } else { 11 }), self.returns) {
            (0, _) => {
                let text = self.fill("let held = $n;", 3);
                self.numbers.push("held".to_owned());
                text
            }
            (5 | 6, _) => self.expand(&branches, depth),
            (7..=9, _) => self.repetition(depth),
            (10, Returns::Option) => self.fill("x ^= $o?.a;", 2),
            (10, Returns::Nothing) => {
                let calls = "x ^= number_#(world, y, &mut pair, out); pair = option_#(world, x, out).unwrap_or(pair);";
                calls.replace('#', &self.seed.to_string())
            }
            _ => self.expand(&simple, 2),
        }
    }

    fn repetition(&mut self, depth: u32) -> String {
        let heads = [
            "{ for i in 0..$u & 3 {",
            "{ for i in 1..=$n & 3 {",
            "{ for i in $n & 3..$n & 7 {",
            "{ let mut i = $n & 7; while i > 0 && x & 15 != 0 { i -= 1;",
            "{ let mut i = 0_u32; loop { i += 1; if i > y & 3 { break; }",
        ];
        let head = self.expand(&heads, 1);
        self.numbers.push("i".to_owned());
        self.loop_depth += 1;
        let body = self.statements(3, depth - 1);
        self.loop_depth -= 1;
        self.numbers.pop();
        format!("{head}\n{body}}} }}")
    }
}
