//! Cases with `expect_error`. Illegal values reach the driver, which must refuse them.
//!
//! The reference cannot model an illegal image or region, so these cases make only the calls that
//! matter, with host memory that is large enough even if the driver goes ahead.

use std::mem::replace;

use super::bench::{Bench, Step, Stop};
use super::check::{Rest, Rule};
use super::command::{Command, Direction, MapMode, Object, Rows, Work};
use super::destination;
use super::host::{Host, Layout};
use super::shapes::{self, Turn};
use super::target::{Recipe, host_may, spot};
use crate::case::Case;
use crate::device::ErrorCode;
use crate::outcome::Sign;
use crate::plan::value::{Level, Mips, Op, Pitch, Regions};
use crate::reference::{Cause, Shape};

const REFUSED: Rule =
    Rule::must("An illegal call returns the error that the plan's `expect_error` gives");

const CREATED: Rule = Rule::must(
    "A command can return its `expect_error` only if its images are created; `op = \"create\"` tests an illegal image",
);

/// Whether the case is about a format that the device need not list.
pub fn expects_format_error(case: &Case) -> bool {
    let errors =
        ["image_format_not_supported", "invalid_image_format_descriptor"].map(ErrorCode::named);
    case.expect_error.iter().any(|&error| errors.contains(&Some(error)))
}

pub fn run(bench: &mut Bench) -> Step {
    let case = bench.case;
    let shape = shapes::shapes(case, bench.setting, case.image, case.size, &mut bench.random)[0];
    let levels = match case.mips {
        Mips::None => 1,
        Mips::Count(count) => count,
        Mips::Full | Mips::Random => shape.full_levels(),
    };
    let to = shapes::destinations(case, bench.setting, &mut bench.random).first().copied();
    let turn = Turn { shape, levels, to, index: 0, count: 1 };
    bench.judge.begin(&turn);
    let recipe = Recipe::of(bench, &turn);
    let destination = destination::recipe(bench, &turn);
    if !matches!(case.op, Op::Transfer | Op::Copy | Op::Fill | Op::Map) {
        let recipes = Vec::from_iter([recipe].into_iter().chain(destination));
        // Such flags are refused only when the image becomes the kernel's argument.
        let is_refused_late = case.flag_forbids_access() && !case.mem_flags.contradict();
        let can_create = (!case.is_illegal || is_refused_late)
            && recipes.iter().all(|recipe| is_supported(bench, recipe));
        return refused(bench, |bench| match can_create && case.op != Op::Create {
            true => without_checks(bench, super::operate),
            false => recipes.iter().try_for_each(|recipe| create(bench, recipe).map(drop)),
        });
    }

    let image = prepare(bench, &recipe)?;
    let level = match case.level {
        Level::Number(level) => level,
        Level::Each | Level::Last => levels - 1,
    };
    let region =
        if let Regions::Exact(region) = case.region { region } else { shape.level(level).whole() };
    let (at, size) = (spot(image, case.image, level, region.origin), region.size);
    let layout = Layout::new(
        Shape { size, ..shape },
        &recipe.codec(bench),
        case.pitch,
        1,
        &mut bench.random,
    );
    let host = blank(bench, layout, 4096)?;
    // Where the flags forbid one direction, only that one must fail.
    let mut directions = vec![Direction::In, Direction::Out];
    if directions.iter().any(|&direction| !host_may(bench, direction)) {
        directions.retain(|&direction| !host_may(bench, direction));
    }
    let works: Vec<_> = match (case.op, destination) {
        (Op::Fill, _) => vec![Work::FillImage { at, size, color: [0; 4] }],
        (Op::Copy, Some(to)) => {
            // Only a copy within one image can overlap.
            let is_within = case
                .expect_error
                .iter()
                .any(|&error| Some(error) == ErrorCode::named("mem_copy_overlap"));
            let other = if is_within { image } else { prepare(bench, &to)? };
            let origin = destination::origin(bench).unwrap_or(region.origin);
            vec![Work::CopyImage { from: at, to: spot(other, to.shape.image, level, origin), size }]
        }
        (Op::Copy, None) => {
            let buffer = bench.scratch(host.block_bytes())?;
            [Direction::Out, Direction::In]
                .map(|direction| Work::CopyBuffer { direction, at, size, buffer, offset: 0 })
                .into()
        }
        (Op::Map, _) => {
            let (answers, rows) = (bench.block(24)?, Rows::single(0));
            let mode =
                |direction| if direction == Direction::In { MapMode::Write } else { MapMode::Read };
            let map = |direction| Work::Map {
                at,
                size,
                mode: mode(direction),
                blocking: true,
                rows,
                host: host.start,
                base: None,
                answers,
            };
            directions.into_iter().map(map).collect()
        }
        _ => {
            let transfer = |direction| Work::TransferImage {
                direction,
                at,
                size,
                pitches: layout.given,
                host: host.start,
                blocking: true,
            };
            directions.into_iter().map(transfer).collect()
        }
    };
    works.into_iter().try_for_each(|work| refused(bench, |bench| bench.enqueue(work)))?;
    bench.send(Command::Finish)
}

/// Makes an operation's calls for their errors alone: its results need not mean anything.
fn without_checks(bench: &mut Bench, operation: fn(&mut Bench) -> Step) -> Step {
    let was_idle = replace(&mut bench.judge.progress.is_idle, true);
    let ending = operation(bench);
    bench.judge.progress.is_idle = was_idle;
    ending
}

/// Whether the device has the image's size and format.
fn is_supported(bench: &Bench, Recipe { shape, format, usage, .. }: &Recipe) -> bool {
    let device = &bench.setting.device;
    shape.whole().fits(device.max_size(shape.image))
        && device.formats(shape.image, *usage).contains(&format.codes)
}

/// Host memory for a layout, unless that is absurdly large; a guard page then ends it.
fn blank(bench: &mut Bench, mut layout: Layout, alignment: usize) -> Step<Host> {
    let most = (bench.setting.max_memory / 4) as usize;
    if layout.bytes() > most {
        layout.rows = Rows::single(most);
    }
    Host::blank(bench, layout, alignment)
}

/// Creates an image without filling it. A transfer's pitch is for the transfer alone.
fn create(bench: &mut Bench, recipe: &Recipe) -> Step<Object> {
    let pitch = if bench.case.op == Op::Transfer { Pitch::Tight } else { bench.case.pitch };
    let layout = recipe.layout_with(bench, pitch);
    let (takes_pointer, alignment) =
        (bench.case.mem_flags.take_pointer(), recipe.host_alignment(bench));
    let host = takes_pointer.then(|| blank(bench, layout, alignment)).transpose()?;
    Ok(recipe.create(bench, &layout, host.map(|host| host.start))?.0)
}

/// Creates an image for a host command. No error here is the command's, even the expected one.
fn prepare(bench: &mut Bench, recipe: &Recipe) -> Step<Object> {
    let created = create(bench, recipe);
    let Err(Stop::Driver(error)) = created else { return created };
    let (got, accepted) = (error.code.to_string(), vec!["success".into()]);
    bench.judge.wrong_status(error.call, got.clone(), got, accepted, CREATED, Sign::Succeeds);
    bench.judge.progress.checks_not_run += 1;
    Err(Stop::Judged)
}

/// Judges an attempt that must end in one of the expected errors.
fn refused(bench: &mut Bench, attempt: impl FnOnce(&mut Bench) -> Step) -> Step {
    let (case, op) = (bench.case, bench.case.op);
    let is_judged = bench.judge.progress.begin_check();
    let ending = attempt(bench);
    // A driver that went ahead may have overrun its memory, and is asked nothing more.
    if ending.is_ok() && is_judged {
        bench.judge.progress.skip(Rest::OfCase);
    }
    let (call, cause, got) = match ending {
        Err(Stop::Driver(error)) if case.expect_error.contains(&error.code) => {
            bench.judge.count(1);
            return Ok(());
        }
        Err(Stop::Driver(error)) => {
            (error.call.into(), error.code.to_string(), error.code.to_string())
        }
        Ok(()) if !is_judged => return Ok(()),
        Ok(()) => (format!("the {op}"), Cause::NoError.name().into(), "success".into()),
        Err(stop) => return Err(stop),
    };
    let (call, accepted): (String, _) =
        (call, case.expect_error.iter().map(ToString::to_string).collect());
    bench.judge.wrong_status(
        &call,
        cause,
        got,
        accepted,
        REFUSED,
        Sign::Fails(case.expect_error.clone()),
    );
    Ok(())
}
