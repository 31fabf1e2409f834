//! Makes sure that the time limit can stop any module.
//!
//! The engine looks at the clock when a function or a loop begins. That leaves two ways to compute for hours
//! unseen: a long run of costly host calls, and long code on the way out of millions of frames. An empty loop
//! after each call and before each throw closes both.

use std::convert::Infallible;

use wasm_encoder::reencode::{Error, Reencode};
use wasm_encoder::{BlockType, CodeSection, Instruction, Module};
use wasmparser::{CustomSectionReader, FunctionBody, Parser};

/// `wasm`, which must be valid, with the added loops and without its custom sections.
pub(super) fn add_checks(wasm: &[u8]) -> Result<Vec<u8>, Error> {
    let mut module = Module::new();
    Checks.parse_core_module(&mut module, Parser::new(0), wasm)?;
    Ok(module.finish())
}

struct Checks;

impl Reencode for Checks {
    type Error = Infallible;

    fn parse_function_body(&mut self, code: &mut CodeSection, body: FunctionBody) -> Result<(), Error> {
        let mut function = self.new_function_with_parsed_locals(&body)?;
        let mut operators = body.get_operators_reader()?;
        while !operators.eof() {
            let instruction = self.parse_instruction(&mut operators)?;
            if matches!(instruction, Instruction::Throw(_) | Instruction::ThrowRef) {
                function.instructions().loop_(BlockType::Empty).end();
            }
            function.instruction(&instruction);
            if matches!(instruction, Instruction::Call(_) | Instruction::CallIndirect { .. }) {
                function.instructions().loop_(BlockType::Empty).end();
            }
        }
        code.function(&function);
        Ok(())
    }

    fn parse_custom_section(&mut self, _: &mut Module, _: CustomSectionReader) -> Result<(), Error> {
        Ok(())
    }
}
