//! Instructions and shapes that Clang does not make from OpenCL C.

use crate::{module, run};

/// Ends a body by writing the `long`s with these ids to the kernel's buffer.
fn giving(ids: &str) -> String {
    let store = |(at, id): (usize, &str)| match at {
        0 => format!("%at0 = OpCopyObject %global_long %out\nOpStore %at0 {id}\n"),
        _ => format!("%at{at} = OpPtrAccessChain %global_long %at{} %one\nOpStore %at{at} {id}\n", at - 1),
    };
    ids.split(' ').enumerate().map(store).collect::<String>() + "OpReturn"
}

#[test]
fn integers_of_odd_widths_wrap_at_their_own_width() {
    let globals = "%i3 = OpTypeInt 3 0\n%i24 = OpTypeInt 24 0\n%i33 = OpTypeInt 33 0\n%five = OpConstant %i3 5
        %global_i24 = OpTypePointer CrossWorkgroup %i24\n%ones = OpConstant %long 0xffffffffffffffff";
    let body = "%small = OpUConvert %i3 %x
        %sum = OpIAdd %i3 %small %five
        %unsigned = OpUConvert %long %sum
        %signed = OpSConvert %long %small
        %is_less = OpSLessThan %bool %small %sum
        %less = OpSelect %long %is_less %one %zero
        %wide = OpUConvert %i33 %ones
        %square = OpIMul %i33 %wide %wide
        %product = OpUConvert %long %square
        OpStore %out %ones
        %narrow_out = OpBitcast %global_i24 %out
        %narrow = OpUConvert %i24 %x
        OpStore %narrow_out %narrow
        %merged = OpLoad %long %out\n";
    let module = module("", globals, &(body.to_owned() + &giving("%unsigned %signed %less %product %merged")));
    assert_eq!(run(&module, 0x7f00_0006), [3, -2, 1, 1, -0x100_0000 + 6]);
}

#[test]
fn phis_of_structs_are_taken_all_at_once() {
    let globals = "%pair = OpTypeStruct %char %long\n%byte = OpConstant %char 9
        %first = OpConstantComposite %pair %byte %one\n%second = OpConstantNull %pair";
    let body = "OpBranch %loop
        %loop = OpLabel
        %a = OpPhi %pair %first %entry %changed %loop
        %b = OpPhi %pair %second %entry %a %loop
        %turn = OpPhi %long %zero %entry %next %loop
        %from_a = OpCompositeExtract %long %a 1
        %from_b = OpCompositeExtract %long %b 1
        %sum = OpIAdd %long %from_a %from_b
        %changed = OpCompositeInsert %pair %sum %b 1
        %next = OpIAdd %long %turn %one
        %goes_on = OpULessThan %bool %next %x
        OpBranchConditional %goes_on %loop %end
        %end = OpLabel\n";
    assert_eq!(run(&module("", globals, &(body.to_owned() + &giving("%from_a %from_b %sum"))), 10), [55, 34, 89]);
}

#[test]
fn vectors_of_conditions_pass_through_calls_variables_and_tangled_loops() {
    let globals = "%longs = OpTypeVector %long 8\n%bools = OpTypeVector %bool 8\n%none = OpConstantNull %longs
        %steps = OpConstantComposite %longs %zero %one %two %three %three %two %one %zero
        %private_bools = OpTypePointer Function %bools\n%comparison = OpTypeFunction %bools %long
        %differs = OpFunction %bools DontInline %comparison\n%from = OpFunctionParameter %long\n%start = OpLabel
        %first = OpCompositeInsert %longs %from %none 0
        %all = OpVectorShuffle %longs %first %none 0 0 0 0 0 0 0 0
        %is_other = OpINotEqual %bools %steps %all
        OpReturnValue %is_other\nOpFunctionEnd";
    let body = "%variable = OpVariable %private_bools Function
        OpBranch %calls\n%calls = OpLabel
        %not_x = OpFunctionCall %bools %differs %x
        %not_three = OpFunctionCall %bools %differs %three
        OpStore %variable %not_three
        %is_two = OpIEqual %bool %x %two
        OpBranchConditional %is_two %left %right
        %left = OpLabel\nOpBranch %right
        %right = OpLabel
        %is_zero = OpIEqual %bool %x %zero
        OpBranchConditional %is_zero %left %end
        %end = OpLabel
        OpControlBarrier %sub_group %sub_group %relaxed
        %loaded = OpLoad %bools %variable
        %stored = OpLogicalAnd %bools %not_three %loaded
        %neither = OpLogicalAnd %bools %not_x %stored
        %kept = OpSelect %longs %neither %steps %none\n";
    let globals = "%sub_group = OpConstant %int 3\n%relaxed = OpConstant %int 0\n".to_owned() + globals;
    let lanes: String = (1..7).map(|lane| format!("%lane{lane} = OpCompositeExtract %long %kept {lane}\n")).collect();
    let body = format!("{body}{lanes}{}", giving("%lane1 %lane2 %lane3 %lane4 %lane5 %lane6"));
    assert_eq!([1, 2].map(|x| run(&module("", &globals, &body), x)), [[0, 2, 0, 0, 2, 0], [1, 0, 0, 0, 0, 1]]);
}

#[test]
fn a_switch_passes_values_to_phis() {
    let body = "OpSwitch %x %end 1 %other 2 %end 0x100000001 %other
        %other = OpLabel
        OpBranch %end
        %end = OpLabel
        %result = OpPhi %long %two %entry %three %other\n";
    let module = module("", "", &(body.to_owned() + &giving("%result")));
    assert_eq!([1, 2, 7, 0x1_0000_0001, 0x2_0000_0001].map(|x| run::<1>(&module, x)[0]), [3, 2, 2, 3, 2]);
}

#[test]
fn variables_start_with_addresses_and_computed_constants() {
    let globals = "%length = OpSpecConstantOp %long IAdd %one %two
        %array = OpTypeArray %long %length
        %six = OpSpecConstantOp %long IMul %length %two
        %values = OpSpecConstantComposite %array %one %two %six
        %global_array = OpTypePointer CrossWorkgroup %array
        %table = OpVariable %global_array CrossWorkgroup %values
        %last = OpSpecConstantOp %global_long InBoundsPtrAccessChain %table %zero %two
        %global_pointer = OpTypePointer CrossWorkgroup %global_long
        %pointer = OpVariable %global_pointer CrossWorkgroup %last";
    let body = "%address = OpLoad %global_long %pointer
        %value = OpLoad %long %address
        %start = OpBitcast %global_long %table
        %distance = OpPtrDiff %long %address %start
        %size = OpSizeOf %long %table\n";
    assert_eq!(run(&module("", globals, &(body.to_owned() + &giving("%value %distance %size"))), 0), [6, 2, 24]);
}

#[test]
fn remainders_take_the_sign_that_their_instruction_says() {
    let body = "%modulus = OpSMod %long %x %three
        %remainder = OpSRem %long %x %three
        %real = OpConvertSToF %double %x
        %divisor = OpConvertSToF %double %three
        %real_modulus = OpFMod %double %real %divisor
        %real_remainder = OpFRem %double %real %divisor
        %third = OpConvertFToS %long %real_modulus
        %fourth = OpConvertFToS %long %real_remainder\n";
    let module = module("", "", &(body.to_owned() + &giving("%modulus %remainder %third %fourth")));
    assert_eq!([-7, -6, 7].map(|x| run(&module, x)), [[2, -1, 2, -1], [0; 4], [1; 4]]);
}

#[test]
fn extended_arithmetic_gives_both_halves() {
    let halves = |op: &str| {
        let body = format!(
            "%both = Op{op} %pair %x %three\n%low = OpCompositeExtract %long %both 0
             %high = OpCompositeExtract %long %both 1\n{}",
            giving("%low %high")
        );
        run(&module("", "%pair = OpTypeStruct %long %long", &body), -2)
    };
    let all = ["IAddCarry", "ISubBorrow", "UMulExtended", "SMulExtended"].map(halves);
    assert_eq!(all, [[1, 1], [-5, 0], [-6, 2], [-6, -1]]);
}

#[test]
fn vectors_of_booleans_are_values_like_others() {
    let globals = "%bool4 = OpTypeVector %bool 4\n%long4 = OpTypeVector %long 4\n%i4 = OpTypeInt 4 0
        %steps = OpConstantComposite %long4 %zero %one %two %three\n%false = OpConstantFalse %bool";
    let body = "%all = OpCompositeConstruct %long4 %x %x %x %x
        %below = OpULessThan %bool4 %steps %all
        %reversed = OpVectorShuffle %bool4 %below %below 3 2 1 0
        %cleared = OpCompositeInsert %bool4 %false %reversed 2
        %any = OpAny %bool %cleared
        OpBranchConditional %any %end %other
        %other = OpLabel
        %opposite = OpLogicalNot %bool4 %cleared
        OpBranch %end
        %end = OpLabel
        %mask = OpPhi %bool4 %cleared %entry %opposite %other
        %packed = OpBitcast %i4 %mask
        %bits = OpUConvert %long %packed\n";
    let module = module("", globals, &(body.to_owned() + &giving("%bits")));
    assert_eq!([0, 1, 3].map(|x| run::<1>(&module, x)[0]), [0b1111, 0b1000, 0b1010]);
}

#[test]
fn a_copy_may_have_any_length() {
    let body = "%ones = OpNot %long %zero
        OpStore %out %ones
        %second = OpPtrAccessChain %global_long %out %one
        OpCopyMemorySized %second %out %x
        OpReturn";
    assert_eq!([0, 3].map(|x| run(&module("", "", body), x)), [[-1, 0], [-1, 0xff_ffff]]);
}

#[test]
fn a_module_of_the_other_byte_order_runs() {
    let module = module("", "", &giving("%x"));
    let swapped: Vec<u8> = module.chunks(4).flat_map(|word| word.iter().rev().copied()).collect();
    assert_eq!(run(&swapped, 5), [5]);
}
