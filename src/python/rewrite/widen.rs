//! The [`Redirect`]s that make the 32-bit interpreter treat numbers as the hosted one does, where Python code
//! could not or would be slow. `guest/_gradebox/adapters/wide/` is the other half.

use wasm_encoder::{BlockType, Function, InstructionSink, MemArg, ValType};
use wasmtime::Result;

use super::{Redirect, Site, Survey, UNALIGNED};

/// C functions whose size arguments are upper bounds, so that any huge value means the same.
const TAKE_BOUNDS: &str = "
    unicode_split unicode_rsplit unicode_replace bytes_split bytes_rsplit bytes_replace bytearray_split
    bytearray_rsplit bytearray_replace list_insert deque_init deque_insert islice_new lru_cache_new
    _csv_field_size_limit _Py_convert_optional_to_ssize_t _io_TextIOWrapper_readline _sre_SRE_Pattern_prefixmatch
    _sre_SRE_Pattern_fullmatch _sre_SRE_Pattern_search _sre_SRE_Pattern_sub _sre_SRE_Pattern_subn
    _sre_SRE_Pattern_findall _sre_SRE_Pattern_split _sre_SRE_Pattern_finditer _io__Buffered_read1
    zlib_Decompress_decompress zlib__ZlibDecompressor_decompress _bz2_BZ2Decompressor_decompress
    _lzma_LZMADecompressor_decompress get_legacy_print_mode";
/// Where numpy picks its default integer: for a Python `int`, for `dtype=int`, and for sums and products.
const PICK_DEFAULT: &str = "discover_descriptor_from_pylong _convert_from_any reducelike_promote_and_resolve";

/// numpy's type numbers. They run `int`, `unsigned`, `long`, `unsigned long`, `long long`, `unsigned long long`.
const NPY_INT: i32 = 5;
const NPY_LONG: i32 = 7;
const NPY_LONGLONG: i32 = 9;
/// The C variable that points to numpy's class for `intp`.
const INTP_CLASS: u64 = 27_642_972;

const OBJECT_TYPE: MemArg = field(4);
const CODE_FILENAME: MemArg = field(80);
const ARRAY_RANK: MemArg = field(12);
const ARRAY_SHAPE: MemArg = field(16);
const ARRAY_DTYPE: MemArg = field(28);
const DTYPE_NUMBER: MemArg = field(16);

/// The attribute of `sys` that takes a file's name and gives the bits of the default integer for code in that
/// file, or 0 if its caller decides.
const POLICY: [u8; 8] = *b"_intbit\0";

const fn field(offset: u64) -> MemArg {
    MemArg { offset, ..UNALIGNED }
}

pub(super) fn redirects(survey: &Survey) -> Result<Vec<Redirect>> {
    let redirect = |site, callers: &str, body| {
        let callers = callers.split_whitespace().map(|name| survey.function(name)).collect::<Result<_>>()?;
        Ok(Redirect { site, callers, body })
    };
    let clip = survey.function("PyNumber_AsSsize_t")?;
    let dtype = survey.function("PyArray_DescrFromType")?;
    let can_cast = survey.function("PyArray_CanCastArrayTo")?;
    let (is_scalar, product) =
        (survey.function("check_is_convertible_to_scalar")?, survey.function("PyArray_MultiplyList")?);
    // With no exception to raise, it clips.
    let clipped = || function(0, |code| code.local_get(0).i32_const(0).call(clip));
    [
        redirect(Site::Call(survey.function("PyLong_AsSsize_t")?), TAKE_BOUNDS, clipped()),
        redirect(Site::Call(clip), TAKE_BOUNDS, clipped()),
        redirect(Site::Call(dtype), PICK_DEFAULT, default_for_caller(survey, dtype)?),
        // numpy caches how Python integers combine with bools and each other, so that cannot depend on the caller.
        redirect(
            Site::Call(dtype),
            "int_default_descriptor _multiarray_umath_exec",
            function(0, |code| code.i32_const(NPY_LONGLONG).call(dtype)),
        ),
        redirect(
            Site::Read(INTP_CLASS),
            "int_common_dtype",
            function(0, |code| code.i32_const(NPY_LONGLONG).call(dtype).i32_load(OBJECT_TYPE)),
        ),
        redirect(Site::Constant(NPY_LONG), "convert_ufunc_arguments", function(0, |code| code.i32_const(NPY_LONGLONG))),
        // Natively `int64` is `intp`, so it serves wherever counts or indices are wanted.
        redirect(
            Site::Call(can_cast),
            "PyArray_FromArray",
            function(0, |code| {
                code.local_get(0).i32_load(ARRAY_DTYPE).i32_load(DTYPE_NUMBER).i32_const(NPY_LONGLONG).i32_eq();
                code.local_get(1).i32_load(DTYPE_NUMBER).i32_const(NPY_LONG).i32_eq().i32_and();
                code.local_get(0).local_get(1).local_get(2).call(can_cast).i32_or()
            }),
        ),
        // In the hosted numpy, `float` and `int` take any array of one element.
        redirect(
            Site::Call(is_scalar),
            "",
            function(0, |code| {
                code.local_get(0).i32_load(ARRAY_SHAPE).local_get(0).i32_load(ARRAY_RANK).call(product);
                code.i32_const(1)
                    .i32_eq()
                    .if_(BlockType::Empty)
                    .i32_const(0)
                    .return_()
                    .end()
                    .local_get(0)
                    .call(is_scalar)
            }),
        ),
    ]
    .into_iter()
    .collect()
}

/// `dtype(number)`, with a 32-bit integer made 64-bit if the nearest Python frame with an opinion wants that.
fn default_for_caller(survey: &Survey, dtype: u32) -> Result<Function> {
    let [from_sys, top_frame, frame_below, code_of, call, as_long, clear_error] = [
        "PySys_GetObject",
        "PyEval_GetFrame",
        "PyFrame_GetBack",
        "PyFrame_GetCode",
        "PyObject_CallOneArg",
        "PyLong_AsLong",
        "PyErr_Clear",
    ]
    .map(|name| survey.function(name));
    let (from_sys, top_frame, frame_below, code_of) = (from_sys?, top_frame?, frame_below?, code_of?);
    let (call, as_long, clear_error) = (call?, as_long?, clear_error?);
    let (stack, policy) = (0, survey.spare_global);
    let (number, frame, object, bits) = (0, 1, 2, 3);
    // A running frame keeps itself and its code alive, so the count that was just raised is simply lowered.
    let release = |code: &mut InstructionSink, local| {
        code.local_get(local).i32_load(UNALIGNED).i32_const(1 << 30).i32_lt_s().if_(BlockType::Empty);
        code.local_get(local).local_get(local).i32_load(UNALIGNED).i32_const(1).i32_sub().i32_store(UNALIGNED).end();
    };
    Ok(function(3, |code| {
        code.block(BlockType::Empty);
        code.local_get(number).i32_const(NPY_INT).i32_sub().i32_const(NPY_LONGLONG - NPY_INT).i32_ge_u().br_if(0);

        code.global_get(policy).i32_eqz().if_(BlockType::Empty);
        code.global_get(stack).i32_const(16).i32_sub().local_tee(object).global_set(stack);
        code.local_get(object).i64_const(i64::from_le_bytes(POLICY)).i64_store(UNALIGNED);
        code.local_get(object).call(from_sys).global_set(policy);
        code.local_get(object).i32_const(16).i32_add().global_set(stack).end();
        code.global_get(policy).i32_eqz().br_if(0);
        code.call(top_frame).local_tee(frame).i32_eqz().br_if(0);

        code.loop_(BlockType::Empty).local_get(frame).call(code_of).local_set(object);
        release(code, object);
        code.global_get(policy).local_get(object).i32_load(CODE_FILENAME).call(call).local_tee(object);
        code.i32_eqz().if_(BlockType::Empty).call(clear_error).else_();
        code.local_get(object).call(as_long).local_tee(bits).i32_const(32).i32_eq().br_if(2);
        code.local_get(bits).i32_eqz().if_(BlockType::Empty);
        code.local_get(frame).call(frame_below).local_tee(frame).if_(BlockType::Empty);
        release(code, frame);
        code.br(3).end().end().end().end();

        // Unsigned types have even numbers.
        code.i32_const(NPY_LONGLONG + 1).local_get(number).i32_const(1).i32_and().i32_sub().local_set(number);
        code.end().local_get(number).call(dtype)
    }))
}

fn function(
    locals: u32,
    write: impl for<'a, 'b> FnOnce(&'a mut InstructionSink<'b>) -> &'a mut InstructionSink<'b>,
) -> Function {
    let mut body = Function::new([(locals, ValType::I32)]);
    write(&mut body.instructions()).end();
    body
}
