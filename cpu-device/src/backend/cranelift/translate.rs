//! Legalised IR to Cranelift's: flow, memory, calls and scalar arithmetic.

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::immediates::{Ieee32, Ieee64};
use cranelift_codegen::ir::{self, AbiParam, AtomicRmwOp, BlockArg, InstBuilder, MemFlagsData, types};
use cranelift_codegen::isa::{CallConv, TargetIsa};
use kernel_ir::analysis::Flow;
use kernel_ir::{
    AtomicOp, BinaryOp, Block, CastOp, Comparison, Edge, EntityRef, Function, Global, Loc, Op, Scalar, SecondaryMap,
    Slot, Terminator, Type, UnaryOp, Value,
};
use smallvec::SmallVec;

use super::debugging::Home;
use super::{Mode, STACK_ALIGN};
use crate::backend::convention::KERNEL_CONVENTION;
use crate::program::Linked;
use crate::support;

pub(super) const MEMORY: MemFlagsData = MemFlagsData::new().with_notrap();

pub(super) fn translate(
    source: &Function,
    linked: &Linked,
    isa: &dyn TargetIsa,
    mode: &Mode,
) -> (ir::Function, Vec<Home>) {
    // Debug code follows the system's own rules, by which a debugger calls its functions.
    let convention = if matches!(mode, Mode::Fast) { KERNEL_CONVENTION } else { isa.default_call_conv() };
    let signature = signature(convention, source.param_types(), source.result);
    let mut function = ir::Function::with_name_signature(ir::UserFuncName::default(), signature);
    let (values, blocks, slots) = Default::default();
    let has_sse4 = isa.isa_flags().iter().any(|flag| flag.name == "has_sse41" && flag.as_bool() == Some(true));
    let mut translator =
        Translator { at: FuncCursor::new(&mut function), source, linked, mode, has_sse4, values, blocks, slots };
    let variables = translator.run();
    (function, variables)
}

pub(super) fn machine_type(ty: Type) -> ir::Type {
    let lane = match ty.scalar {
        Scalar::Bool | Scalar::I8 => types::I8,
        Scalar::I16 => types::I16,
        Scalar::I32 => types::I32,
        Scalar::I64 | Scalar::Ptr => types::I64,
        Scalar::F32 => types::F32,
        Scalar::F64 => types::F64,
        Scalar::Void | Scalar::F16 => unreachable!("no legalised value has the type {ty}"),
    };
    lane.by(ty.lanes.into()).expect("a legalised vector fills a register")
}

fn signature(convention: CallConv, params: impl IntoIterator<Item = Type>, result: Type) -> ir::Signature {
    let mut signature = ir::Signature::new(convention);
    signature.params = params.into_iter().map(|ty| AbiParam::new(machine_type(ty))).collect();
    signature.returns.extend((result != Type::VOID).then(|| AbiParam::new(machine_type(result))));
    signature
}

pub(super) struct Translator<'a> {
    pub at: FuncCursor<'a>,
    pub source: &'a Function,
    /// The machine is x86-64 with SSE 4.1, for which Cranelift has instructions of their own.
    pub has_sse4: bool,
    pub mode: &'a Mode,
    pub linked: &'a Linked,
    values: SecondaryMap<Value, Option<ir::Value>>,
    blocks: SecondaryMap<Block, Option<ir::Block>>,
    slots: SecondaryMap<Slot, Option<ir::StackSlot>>,
}

impl Translator<'_> {
    fn run(&mut self) -> Vec<Home> {
        let (source, order) = (self.source, Flow::new(self.source).order);
        for &block in &order {
            let copy = self.at.func.dfg.make_block();
            self.at.func.layout.append_block(copy);
            if source.blocks[block].cold && block != Function::ENTRY {
                self.at.func.layout.set_cold(copy);
            }
            for &param in &source.blocks[block].params {
                self.values[param] = Some(self.at.func.dfg.append_block_param(copy, machine_type(source.ty(param))));
            }
            self.blocks[block] = Some(copy);
        }
        self.at.goto_bottom(self.block(Function::ENTRY));
        self.locate(Loc::NONE);
        let to_unpin = self.pin_item();
        let variables = self.house_variables();
        for &block in &order {
            let data = &source.blocks[block];
            self.at.goto_bottom(self.block(block));
            for &value in &data.insts {
                self.locate(source.values[value].loc);
                self.values[value] = self.inst(value);
            }
            self.locate(data.terminator_loc);
            if let (Terminator::Return(_), Some(callers)) = (&data.terminator, to_unpin) {
                self.at.ins().set_pinned_reg(callers);
            }
            self.terminator(&data.terminator);
        }
        variables
    }

    fn locate(&mut self, loc: Loc) {
        self.at.set_srcloc(ir::SourceLoc::new(loc.0));
    }

    fn block(&self, block: Block) -> ir::Block {
        self.blocks[block].expect("the block is reachable")
    }

    fn edge_args(&mut self, edge: &Edge) -> SmallVec<[BlockArg; 8]> {
        edge.args.iter().map(|&arg| self.value(arg).into()).collect()
    }

    fn terminator(&mut self, terminator: &Terminator) {
        match terminator {
            Terminator::Jump(edge) => {
                let (block, args) = (self.block(edge.block), self.edge_args(edge));
                self.at.ins().jump(block, &args);
            }
            Terminator::Branch(condition, [x, y]) => {
                let (condition, x_args, y_args) = (self.value(*condition), self.edge_args(x), self.edge_args(y));
                let (x, y) = (self.block(x.block), self.block(y.block));
                match self.opposite_for_debugger(condition) {
                    Some(opposite) => self.at.ins().brif(opposite, y, &y_args, x, &x_args),
                    None => self.at.ins().brif(condition, x, &x_args, y, &y_args),
                };
            }
            Terminator::Return(value) => {
                let value = value.map(|value| self.value(value));
                let results = [value.as_slice(), &self.results_for_debugger(value)].concat();
                self.at.ins().return_(&results);
            }
        }
    }

    /// A floating value is made anew at each use, where it mostly becomes part of the instruction.
    pub fn value(&mut self, value: Value) -> ir::Value {
        if let Some(known) = self.values[value] {
            return known;
        }
        let (source, ty) = (self.source, self.source.ty(value));
        let bits = source.constant(value).unwrap_or(0);
        match source.op(value) {
            Op::SlotAddress(slot) => self.slot_address(slot),
            Op::Query(query, dimension) => self.answer(query, dimension),
            Op::GlobalAddress(global) => self.global_address(global),
            Op::Const(_) | Op::Undef | Op::Build if ty.is_vector() => {
                self.vector_constant(machine_type(ty), &source.constant_bytes(value))
            }
            Op::Const(_) | Op::Undef if ty == Type::F32 => self.at.ins().f32const(Ieee32::with_bits(bits as u32)),
            Op::Const(_) | Op::Undef if ty == Type::F64 => self.at.ins().f64const(Ieee64::with_bits(bits)),
            Op::Const(_) | Op::Undef => self.int(machine_type(ty), bits),
            op => unreachable!("{op:?} is used where it is not defined"),
        }
    }

    pub fn int(&mut self, ty: ir::Type, bits: u64) -> ir::Value {
        self.at.ins().iconst(ty, bits as i64)
    }

    pub fn vector_constant(&mut self, ty: ir::Type, bytes: &[u8]) -> ir::Value {
        let constant = self.at.func.dfg.constants.insert(bytes.into());
        self.at.ins().vconst(ty, constant)
    }

    pub fn bitcast(&mut self, ty: ir::Type, value: ir::Value) -> ir::Value {
        if self.at.func.dfg.value_type(value) == ty {
            return value;
        }
        self.at.ins().bitcast(ty, MemFlagsData::new().with_endianness(ir::Endianness::Little), value)
    }

    pub fn global_address(&mut self, global: Global) -> ir::Value {
        let Some(offset) = self.linked.locals.offsets[global] else {
            return self.int(types::I64, self.linked.globals.address(global));
        };
        let start = self.answer(kernel_ir::Query::LocalBound, 0);
        self.at.ins().iadd_imm_u(start, offset as i64)
    }

    pub fn stack_slot(&mut self, slot: Slot) -> ir::StackSlot {
        let data = &self.source.slots[slot];
        let (bytes, align) = (data.bytes + data.align.saturating_sub(STACK_ALIGN), data.align.min(STACK_ALIGN));
        let declaration = ir::StackSlotData::new(ir::StackSlotKind::ExplicitSlot, bytes, align.ilog2() as u8);
        *self.slots[slot].get_or_insert_with(|| self.at.func.create_sized_stack_slot(declaration))
    }

    pub fn slot_address(&mut self, slot: Slot) -> ir::Value {
        let (data, stack_slot) = (&self.source.slots[slot], self.stack_slot(slot));
        let padding = data.align.saturating_sub(STACK_ALIGN);
        let address = self.at.ins().stack_addr(types::I64, stack_slot, padding as i32);
        if padding == 0 { address } else { self.at.ins().band_imm_s(address, -i64::from(data.align)) }
    }

    pub fn address(&mut self, address: Value) -> (ir::Value, i32) {
        let (base, offset) = self.source.split_address(address);
        let (base, offset) = i32::try_from(offset).map_or((address, 0), |offset| (base, offset));
        (self.value(base), offset)
    }

    pub fn call_address(
        &mut self,
        address: u64,
        params: impl IntoIterator<Item = Type>,
        result: Type,
        args: &[ir::Value],
    ) -> Option<ir::Value> {
        let signature = self.at.func.import_signature(signature(KERNEL_CONVENTION, params, result));
        let callee = self.int(types::I64, address);
        let call = self.at.ins().call_indirect(signature, callee, args);
        self.at.func.dfg.inst_results(call).first().copied()
    }

    fn inst(&mut self, value: Value) -> Option<ir::Value> {
        let source = self.source;
        let (op, ty, operands) = (source.op(value), source.ty(value), source.args(value));
        match (op, operands) {
            (Op::Load(_), &[address]) => {
                let (base, offset) = self.address(address);
                let loaded = self.at.ins().load(machine_type(ty), MEMORY, base, offset);
                return Some(self.keep_load_apart(loaded, address));
            }
            (Op::Store(_), &[address, stored]) => {
                let ((base, offset), stored) = (self.address(address), self.value(stored));
                self.at.ins().store(MEMORY, stored, base, offset);
                return None;
            }
            _ if op.is_pure() && (ty.is_vector() || source.ty(operands[0]).is_vector()) => {
                if let Some(result) = self.vector_inst(value) {
                    return Some(result);
                }
            }
            _ => {}
        }
        let args: SmallVec<[ir::Value; 4]> = operands.iter().map(|&arg| self.value(arg)).collect();
        let param_types = operands.iter().map(|&arg| source.ty(arg));
        match (op, &args[..]) {
            (Op::Unary(op), &[x]) => Some(self.unary(op, x)),
            (Op::Binary(op), &[x, y]) => Some(self.binary(op, x, y)),
            (Op::Fma, &[x, y, z]) => Some(self.at.ins().fma(x, y, z)),
            (Op::Compare(comparison), &[x, y]) => Some(self.compare(comparison, x, y)),
            (Op::Select, &[condition, x, y]) if ty.is_float() && !ty.is_vector() && !self.is_min_or_max(value) => {
                // Cranelift would branch, and these conditions are the ones that depend on the data.
                let [x, y] = [x, y].map(|choice| self.bitcast(machine_type(ty.as_int()), choice));
                let chosen = self.at.ins().select(condition, x, y);
                Some(self.bitcast(machine_type(ty), chosen))
            }
            (Op::Select, &[condition, x, y]) => Some(self.at.ins().select(condition, x, y)),
            (Op::Cast(op), &[x]) => Some(self.cast(op, source.ty(operands[0]), ty, x)),
            (Op::PtrAdd, &[x, y]) => Some(self.at.ins().iadd(x, y)),
            (Op::Atomic(op, _), _) => self.atomic(op, ty, &args),
            (Op::Barrier, _) => {
                self.barrier();
                None
            }
            (Op::Fence, _) => {
                self.at.ins().fence();
                None
            }
            (Op::Copy { bytes, .. } | Op::Zero { bytes, .. }, _) => {
                let (function, second) = match args.get(1) {
                    Some(&from) => (support::copy as *const (), from),
                    None => (support::fill as *const (), self.int(types::I64, 0)),
                };
                let bytes = self.int(types::I64, bytes.into());
                self.call_address(function as u64, [Type::I64; 3], Type::VOID, &[args[0], second, bytes])
            }
            (Op::CallHost(host), _) => self.call_address(self.linked.host_addresses[host], param_types, ty, &args),
            (Op::Call(callee), _) => {
                let signature = signature(self.at.func.signature.call_conv, param_types, ty);
                let signature = self.at.func.import_signature(signature);
                let name =
                    self.at.func.declare_imported_user_function(ir::UserExternalName::new(0, callee.index() as u32));
                let callee = ir::ExtFuncData {
                    name: ir::ExternalName::User(name),
                    signature,
                    colocated: true,
                    patchable: false,
                };
                let callee = self.at.func.import_function(callee);
                let call = self.at.ins().call(callee, &args);
                self.at.func.dfg.inst_results(call).first().copied()
            }
            _ => unreachable!("`{}` is not legalised", source.display_inst(value)),
        }
    }

    pub fn is_min_or_max(&self, select: Value) -> bool {
        matches!(*self.source.args(select), [condition, x, y] if self.source.is_float_min_or_max(condition, [x, y]))
    }

    fn unary(&mut self, op: UnaryOp, x: ir::Value) -> ir::Value {
        let ins = self.at.ins();
        match op {
            UnaryOp::Abs => ins.iabs(x),
            UnaryOp::Clz => ins.clz(x),
            UnaryOp::Ctz => ins.ctz(x),
            UnaryOp::Popcount => ins.popcnt(x),
            UnaryOp::FNeg => ins.fneg(x),
            UnaryOp::FAbs => ins.fabs(x),
            UnaryOp::Sqrt => ins.sqrt(x),
            UnaryOp::Floor => ins.floor(x),
            UnaryOp::Ceil => ins.ceil(x),
            UnaryOp::FTrunc => ins.trunc(x),
            UnaryOp::Rint => ins.nearest(x),
        }
    }

    pub fn binary(&mut self, op: BinaryOp, x: ir::Value, y: ir::Value) -> ir::Value {
        let ins = self.at.ins();
        match op {
            BinaryOp::Add => ins.iadd(x, y),
            BinaryOp::Sub => ins.isub(x, y),
            BinaryOp::Mul | BinaryOp::SMulHalves | BinaryOp::UMulHalves => ins.imul(x, y),
            BinaryOp::SMulHigh => ins.smulhi(x, y),
            BinaryOp::UMulHigh => ins.umulhi(x, y),
            BinaryOp::SDiv => ins.sdiv(x, y),
            BinaryOp::UDiv => ins.udiv(x, y),
            BinaryOp::SRem => ins.srem(x, y),
            BinaryOp::URem => ins.urem(x, y),
            BinaryOp::And => ins.band(x, y),
            BinaryOp::Or => ins.bor(x, y),
            BinaryOp::Xor => ins.bxor(x, y),
            BinaryOp::Shl => ins.ishl(x, y),
            BinaryOp::LShr => ins.ushr(x, y),
            BinaryOp::AShr => ins.sshr(x, y),
            BinaryOp::Rotl => ins.rotl(x, y),
            BinaryOp::SMin => ins.smin(x, y),
            BinaryOp::SMax => ins.smax(x, y),
            BinaryOp::UMin => ins.umin(x, y),
            BinaryOp::UMax => ins.umax(x, y),
            BinaryOp::SAddSat => ins.sadd_sat(x, y),
            BinaryOp::UAddSat => ins.uadd_sat(x, y),
            BinaryOp::SSubSat => ins.ssub_sat(x, y),
            BinaryOp::USubSat => ins.usub_sat(x, y),
            BinaryOp::FAdd => ins.fadd(x, y),
            BinaryOp::FSub => ins.fsub(x, y),
            BinaryOp::FMul => ins.fmul(x, y),
            BinaryOp::FDiv => ins.fdiv(x, y),
        }
    }

    fn compare(&mut self, comparison: Comparison, x: ir::Value, y: ir::Value) -> ir::Value {
        let ins = self.at.ins();
        match comparison {
            Comparison::Eq => ins.icmp(IntCC::Equal, x, y),
            Comparison::Ne => ins.icmp(IntCC::NotEqual, x, y),
            Comparison::SLt => ins.icmp(IntCC::SignedLessThan, x, y),
            Comparison::SLe => ins.icmp(IntCC::SignedLessThanOrEqual, x, y),
            Comparison::ULt => ins.icmp(IntCC::UnsignedLessThan, x, y),
            Comparison::ULe => ins.icmp(IntCC::UnsignedLessThanOrEqual, x, y),
            Comparison::FEq => ins.fcmp(FloatCC::Equal, x, y),
            Comparison::FNe => ins.fcmp(FloatCC::NotEqual, x, y),
            Comparison::FLt => ins.fcmp(FloatCC::LessThan, x, y),
            Comparison::FLe => ins.fcmp(FloatCC::LessThanOrEqual, x, y),
        }
    }

    fn cast(&mut self, op: CastOp, from: Type, to: Type, x: ir::Value) -> ir::Value {
        let ty = machine_type(to);
        match op {
            CastOp::Bitcast => self.bitcast(ty, x),
            CastOp::Trunc => self.at.ins().ireduce(ty, x),
            CastOp::ZExt if to == Type::I8 => x,
            CastOp::ZExt => self.at.ins().uextend(ty, x),
            CastOp::SExt if from == Type::BOOL => self.at.ins().bmask(ty, x),
            CastOp::SExt => self.at.ins().sextend(ty, x),
            CastOp::FResize if to == Type::F64 => self.at.ins().fpromote(ty, x),
            CastOp::FResize => self.at.ins().fdemote(ty, x),
            CastOp::SToF => self.at.ins().fcvt_from_sint(ty, x),
            CastOp::UToF => self.at.ins().fcvt_from_uint(ty, x),
            CastOp::FToS if self.has_sse4 && (from, to) == (Type::F32, Type::I32) => {
                let vector = self.at.ins().splat(types::F32X4, x);
                let converted = self.at.ins().x86_cvtt2dq(types::I32X4, vector);
                self.at.ins().extractlane(converted, 0)
            }
            CastOp::FToS => {
                let limit = to.scalar.sign_bit() as f64;
                let limit = if from == Type::F32 {
                    self.at.ins().f32const(limit as f32)
                } else {
                    self.at.ins().f64const(limit)
                };
                let (saturated, least) = (self.at.ins().fcvt_to_sint_sat(ty, x), self.int(ty, to.scalar.sign_bit()));
                let fits = self.at.ins().fcmp(FloatCC::LessThan, x, limit);
                self.at.ins().select(fits, saturated, least)
            }
        }
    }

    fn atomic(&mut self, op: AtomicOp, ty: Type, args: &[ir::Value]) -> Option<ir::Value> {
        let (ins, flags) = (self.at.ins(), MemFlagsData::new());
        let update = match op {
            AtomicOp::FAdd => unreachable!("it has become a loop"),
            AtomicOp::Load => return Some(ins.atomic_load(machine_type(ty), flags, args[0])),
            AtomicOp::Store => {
                ins.atomic_store(flags, args[1], args[0]);
                return None;
            }
            AtomicOp::CompareExchange => return Some(ins.atomic_cas(flags, args[0], args[1], args[2])),
            AtomicOp::Exchange => AtomicRmwOp::Xchg,
            AtomicOp::Add => AtomicRmwOp::Add,
            AtomicOp::Sub => AtomicRmwOp::Sub,
            AtomicOp::And => AtomicRmwOp::And,
            AtomicOp::Or => AtomicRmwOp::Or,
            AtomicOp::Xor => AtomicRmwOp::Xor,
            AtomicOp::SMin => AtomicRmwOp::Smin,
            AtomicOp::SMax => AtomicRmwOp::Smax,
            AtomicOp::UMin => AtomicRmwOp::Umin,
            AtomicOp::UMax => AtomicRmwOp::Umax,
        };
        Some(ins.atomic_rmw(machine_type(ty), flags, update, args[0], args[1]))
    }
}
