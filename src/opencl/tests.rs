//! The executor's own checks, and programs that no plan can express yet, on a real driver.

use std::env;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::Command;
use std::rc::Rc;
use std::sync::Arc;

use super::memory::HostMemory;
use super::pages::SpareMemory;
use super::{DriverExecutor, Session, devices};
use crate::command::{Block, Handle, HandleKind, cl};
use crate::execute::CaseRunner;
use crate::expand::tests::cases;
use crate::ops::Setting;
use crate::outcome::{Observation, Outcome};
use crate::program::Action;
use crate::program::tests::{Program, SECOND, buffer, download, image, run, upload};
use crate::reference::{ImageType, Shape};

fn panics<T>(code: impl FnOnce() -> T) -> bool {
    catch_unwind(AssertUnwindSafe(code)).is_err()
}

#[test]
fn a_span_must_lie_in_a_block_that_exists() {
    let (mut memory, block) = (HostMemory::default(), Block(1));
    memory.allocate(block, 100, 1).unwrap();
    assert!(!panics(|| memory.address(block.span(60, 40))));
    assert!(panics(|| memory.address(block.span(60, 41))));
    assert!(panics(|| memory.address(block.span(usize::MAX, 2))));
    memory.free(block);
    assert!(panics(|| memory.address(block.span(0, 1))));
}

#[test]
fn a_block_is_not_touched_until_the_queue_of_its_transfer_has_ended() {
    let (mut memory, block) = (HostMemory::default(), Block(1));
    let [queue, other] = [2, 3].map(|number| Handle(HandleKind::Queue, number));
    memory.allocate(block, 8, 1).unwrap();
    let read =
        cl::clEnqueueReadBuffer(Handle(HandleKind::Buffer, 4), false, 0, 8, block.span(0, 8));
    memory.track(&read.with("queue", queue));
    memory.track(&cl::clFinish(other));
    assert!(panics(|| memory.bytes(block).len()));
    assert!(panics(|| memory.bytes_mut(block.span(0, 1)).len()));
    assert!(panics(|| memory.free(block)));
    memory.track(&cl::clFinish(queue));
    assert_eq!(memory.bytes(block).len(), 8);
}

#[test]
fn a_freed_block_reaches_another_thread_only_once_its_case_has_ended() {
    let spare = Arc::new(SpareMemory::new(1 << 20));
    let [mut one, mut other] = [(); 2].map(|()| HostMemory::new(Arc::clone(&spare)));
    let allocate = |memory: &mut HostMemory, number| {
        memory.allocate(Block(number), 8, 1).unwrap();
        memory.address(Block(number).span(0, 8))
    };
    let first = allocate(&mut one, 1);
    one.free(Block(1));
    assert_ne!(allocate(&mut other, 1), first);
    one.free_all();
    assert_eq!(allocate(&mut other, 2), first);
}

/// Runs the calling test again in a process that sees Intel's driver with this fault of the fault
/// layer, and returns `None`. In that process it returns what came of `program`.
fn on_driver(fault: &str, program: &Program) -> Option<Observation> {
    if env::var_os("FAULT_LAYER_FAULT").is_none() {
        let (scripts, layers) = (
            concat!(env!("CARGO_MANIFEST_DIR"), "/scripts"),
            env::current_exe().unwrap().with_file_name("layers"),
        );
        assert!(
            Command::new(format!("{scripts}/build-layers"))
                .arg(&layers)
                .status()
                .unwrap()
                .success()
        );
        let output = Command::new(format!("{scripts}/with-driver"))
            .arg("intel")
            .arg(env::current_exe().unwrap())
            .args(["--exact", std::thread::current().name().unwrap()])
            .env("OPENCL_LAYERS", layers.join("fault_layer.so"))
            .env("FAULT_LAYER_FAULT", fault)
            .output()
            .unwrap();
        let said = String::from_utf8_lossy(&output.stdout);
        assert!(output.status.success() && said.contains("1 passed"), "{said}");
        return None;
    }
    let setting = Setting {
        device: devices().unwrap().remove(0),
        seed: 0,
        max_memory: 1 << 30,
        spirv_tools: Default::default(),
    };
    let session = Session::open(&setting.device, 0, true).unwrap();
    let mut runner = CaseRunner::new(&setting, DriverExecutor::new(&session).unwrap());
    let (observation, _) = runner.run_steps(&cases("op = 'fill'")[0], |consumer| {
        assert!(program.0.iter().try_for_each(consumer).is_ok());
    });
    Some(observation)
}

/// Fills an image over a sub-buffer on one queue, after an upload on another, and reads the buffer.
fn aliases_on_two_queues() -> Program {
    let pool = buffer(1, 16384, None);
    let part = buffer(2, 8192, Some((&pool, 4096)));
    let view = image(3, Shape::new(ImageType::D1Buffer, [100, 1, 1]), Some(&part));
    let mut program = Program::default();
    program.add(Action::Begin(view.shape, 1));
    program.create(&[&pool, &part, &view]);
    let uploaded = program.add_with(upload(pool.whole(0), 1), |step| step.has_event = true).id;
    let filled = program.add_with(Action::Fill(run(&view, 3, 9), [1, 2, 3, 4]), |step| {
        (step.queue, step.after, step.has_event) = (SECOND, vec![uploaded], true);
    });
    let read = program.add_with(download(pool.whole(0)), |step| step.after = vec![filled.id]);
    program.add(Action::Check(read, Some(pool.whole(0))));
    program.check(view.whole(0));
    [view, part, pool].into_iter().for_each(|object| _ = program.add(Action::Release(object)));
    program
}

#[test]
fn an_image_over_a_sub_buffer_is_judged_across_queues() {
    let Some(observation) = on_driver("", &aliases_on_two_queues()) else { return };
    assert_eq!((observation.outcome, observation.samples), (Outcome::Pass, 16384 + 100));
}

#[test]
fn a_wrong_fill_of_an_image_is_seen_in_the_buffer_under_it() {
    let Some(observation) = on_driver("fill_skips_odd_column", &aliases_on_two_queues()) else {
        return;
    };
    assert_eq!(observation.failure.unwrap().coordinate, "(4140)");
}

#[test]
fn a_tested_step_whose_texels_no_check_counts_gives_no_sample() {
    let image = image(1, Shape::new(ImageType::D2, [4, 4, 1]), None);
    let mut program = Program::default();
    program.add(Action::Create(Rc::clone(&image), None));
    program.add_with(upload(image.whole(0), 1), |step| step.is_tested = true);
    let download = program.add(download(image.whole(0)));
    program.add(Action::Check(download, None));
    let Some(observation) = on_driver("", &program) else { return };
    // The supervisor makes this a regression, and a bug of cltest's own.
    assert_eq!((observation.outcome, observation.samples), (Outcome::Pass, 0));
}
