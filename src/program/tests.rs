//! The validator and the model of memory, on programs written out step by step.

use std::rc::Rc;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::rules::{Checked, Illegal};
use super::*;
use crate::plan::value::{Data, MemFlag, MemFlags, Pitch};
use crate::reference::{ChannelOrder, ChannelType, Codec, Format, ImageType, Region, Shape, Usage};

pub const SECOND: Queue = Queue { number: 1, is_profiling: false, is_out_of_order: false };

/// Steps in order. The ID of each is its place, from 100 on; objects have lower ones.
#[derive(Default)]
pub struct Program(pub Vec<Rc<Step>>);

impl Program {
    pub fn add(&mut self, action: Action) -> Rc<Step> {
        self.add_with(action, |_| {})
    }

    pub fn add_with(&mut self, action: Action, edit: impl FnOnce(&mut Step)) -> Rc<Step> {
        let mut step = Step::new(100 + self.0.len(), action);
        edit(&mut step);
        self.0.push(Rc::new(step));
        Rc::clone(&self.0[self.0.len() - 1])
    }

    pub fn create(&mut self, objects: &[&Object]) {
        objects.iter().for_each(|&object| _ = self.add(Action::Create(Rc::clone(object), None)));
    }

    /// Downloads a place on the first queue, and checks it.
    pub fn check(&mut self, place: Place) {
        let download = self.add(download(place.clone()));
        self.add(Action::Check(download, Some(place)));
    }

    /// Starts with `image` created and full.
    fn on(image: &Object) -> Self {
        let mut program = Self::default();
        program.create(&[image]);
        program.add(upload(image.whole(0), 1));
        program
    }

    fn validate(&self) -> Checked {
        let mut validator = Validator::default();
        self.0.iter().try_for_each(|step| validator.admit(step))?;
        validator.finish()
    }

    /// The model after every step but the checks.
    fn model(&self) -> MemoryModel {
        let mut model = MemoryModel::default();
        self.0.iter().for_each(|step| model.apply(step, step.action.generate()));
        model
    }
}

pub fn buffer(id: usize, bytes: usize, parent: Option<(&Object, usize)>) -> Object {
    let parent = parent.map(|(parent, offset)| (Rc::clone(parent), offset));
    Rc::new(MemoryObject { parent, ..MemoryObject::buffer(id, bytes, MemFlags::default()) })
}

/// An image of four unsigned bytes a texel.
pub fn image(id: usize, shape: Shape, parent: Option<&Object>) -> Object {
    let format = Format::new(ChannelOrder::Rgba, ChannelType::UnsignedInt8);
    let codec = Codec::new(format);
    Rc::new(MemoryObject {
        id,
        format: Some((format.into(), Usage::ReadWrite)),
        layout: Layout::new(shape, &codec, Pitch::Tight, 1),
        codec,
        shape,
        mip_levels: 0,
        flags: MemFlags::default(),
        creation: Default::default(),
        parent: parent.map(|parent| (Rc::clone(parent), 0)),
        is_rectangle: false,
        name: None,
    })
}

fn square(id: usize) -> Object {
    image(id, Shape::new(ImageType::D2, [4, 4, 1]), None)
}

/// A run of texels in the first row.
pub fn run(object: &Object, start: usize, length: usize) -> Place {
    object.at(0, Region { origin: [start, 0, 0], size: [length, 1, 1] })
}

fn direct(place: Place) -> Transfer {
    let route = if place.format.is_some() { Route::Image } else { Route::Buffer };
    Transfer { layout: place.host_layout(Pitch::Tight), place, route }
}

pub fn upload(place: Place, seed: u64) -> Action {
    Action::Upload(direct(place), Some(TexelSpec { seed, ..TexelSpec::of_kind(Data::Random) }))
}

pub fn download(place: Place) -> Action {
    Action::Download(direct(place))
}

fn fill(place: Place) -> Action {
    Action::Fill(place, [1, 2, 3, 4])
}

/// What the validator makes of a full image and then these actions.
fn after(image: &Object, actions: impl IntoIterator<Item = Action>) -> Checked {
    let mut program = Program::on(image);
    actions.into_iter().for_each(|action| _ = program.add(action));
    program.validate()
}

#[test]
fn a_step_stays_inside_its_object_and_its_layout() {
    let a = square(1);
    assert_eq!(after(&a, [fill(run(&a, 1, 3))]), Ok(()));
    assert_eq!(after(&a, [fill(run(&a, 2, 3))]), Err(Illegal::OutOfBounds));
    assert_eq!(after(&a, [fill(run(&a, 0, 0))]), Err(Illegal::OutOfBounds));
    assert_eq!(after(&a, [fill(a.whole(1))]), Err(Illegal::OutOfBounds));

    let copy = |to, length| [Action::Copy(run(&a, 0, 2), run(&a, to, length))];
    assert_eq!(after(&a, copy(2, 2)), Ok(()));
    assert_eq!(after(&a, copy(1, 2)), Err(Illegal::Overlap));
    assert_eq!(after(&a, copy(2, 1)), Err(Illegal::WrongShape));

    let pitched = |pitch| {
        let transfer = Transfer { layout: a.whole(0).host_layout(pitch), ..direct(a.whole(0)) };
        [Action::Upload(transfer, Some(TexelSpec::of_kind(Data::Plain)))]
    };
    assert_eq!(after(&a, pitched(Pitch::Exact)), Ok(()));
    assert_eq!(after(&a, pitched(Pitch::Short)), Err(Illegal::WrongShape));

    let pool = buffer(2, 64, None);
    let part = |bytes| [Action::Create(buffer(3, bytes, Some((&pool, 32))), None)];
    assert_eq!(after(&pool, part(32)), Ok(()));
    assert_eq!(after(&pool, part(33)), Err(Illegal::OutOfBounds));
}

#[test]
fn the_host_keeps_to_an_objects_flags() {
    let with = |flag| {
        let flags = MemFlags::default().with(flag);
        Program::on(&Rc::new(MemoryObject { flags, ..(*square(1)).clone() })).validate()
    };
    assert_eq!(with(MemFlag::HostWriteOnly), Ok(()));
    assert_eq!(with(MemFlag::HostReadOnly), Err(Illegal::Forbidden));
}

#[test]
fn an_object_is_used_only_between_its_creation_and_its_release() {
    let (a, b) = (square(1), square(2));
    let release = || Action::Release(Rc::clone(&a));
    assert_eq!(after(&a, [fill(a.whole(0)), release()]), Ok(()));
    assert_eq!(after(&a, [release(), fill(a.whole(0))]), Err(Illegal::NotAlive(1)));
    assert_eq!(after(&a, [release(), release()]), Err(Illegal::NotAlive(1)));
    assert_eq!(after(&a, [fill(b.whole(0))]), Err(Illegal::NotAlive(2)));
    assert_eq!(after(&a, [Action::Begin(a.shape, 1), release()]), Err(Illegal::NotAlive(1)));

    let copy = [Action::Create(Rc::clone(&b), None), Action::Copy(b.whole(0), a.whole(0))];
    assert_eq!(after(&a, copy), Err(Illegal::Undefined));
}

#[test]
fn only_defined_bytes_are_read() {
    let a = square(1);
    let copy = || Action::Copy(run(&a, 0, 2), run(&a, 2, 2));
    let after_upload = |length| {
        let mut program = Program::default();
        program.create(&[&a]);
        program.add(upload(run(&a, 0, length), 1));
        program.add(copy());
        program.validate()
    };
    assert_eq!(after_upload(2), Ok(()));
    assert_eq!(after_upload(1), Err(Illegal::Undefined));

    let after_map =
        |mode| after(&a, [Action::Map(run(&a, 1, 1), mode), Action::Unmap(102), copy()]);
    assert_eq!(after_map(MapMode::Write), Ok(()));
    assert_eq!(after_map(MapMode::WriteInvalidate), Err(Illegal::Undefined));
}

#[test]
fn a_copy_may_not_overlap_or_join_aliases_and_a_buffer_has_no_image_commands() {
    let pool = buffer(1, 64, None);
    let [a, b] =
        [2, 3].map(|id| image(id, Shape::new(ImageType::D1Buffer, [16, 1, 1]), Some(&pool)));
    let copy = |to| {
        let creations = [&a, &b].map(|image| Action::Create(Rc::clone(image), None));
        after(&pool, creations.into_iter().chain([Action::Copy(run(&a, 0, 2), to)]))
    };
    assert_eq!(copy(run(&a, 2, 2)), Ok(()));
    assert_eq!(copy(run(&a, 1, 2)), Err(Illegal::Overlap));
    assert_eq!(copy(run(&b, 2, 2)), Err(Illegal::Aliased));
    assert_eq!(after(&pool, [fill(pool.whole(0))]), Err(Illegal::Malformed));
    assert_eq!(
        after(&pool, [Action::Upload(direct(pool.whole(0)), None)]),
        Err(Illegal::Malformed)
    );
}

#[test]
fn host_memory_is_released_only_after_its_commands() {
    let flags = MemFlags::default().with(MemFlag::UseHostPtr);
    let a = Rc::new(MemoryObject { flags, ..(*square(1)).clone() });
    let release = |wait: Option<Action>| {
        let mut program = Program::on(&a);
        wait.map(|action| program.add(action));
        let release = program.add(Action::Release(Rc::clone(&a)));
        program.add(Action::Check(release, None));
        program.validate()
    };
    assert_eq!(release(Some(Action::Finish)), Ok(()));
    assert_eq!(release(None), Err(Illegal::Unordered(101)));
}

#[test]
fn every_texel_that_a_tested_step_writes_must_be_checked() {
    let a = square(1);
    let mut program = Program::on(&a);
    program.add_with(fill(run(&a, 0, 3)), |step| step.is_tested = true);
    program.check(run(&a, 0, 2));
    assert_eq!(program.validate(), Err(Illegal::Unfinished(102)));
    program.check(run(&a, 2, 1));
    assert_eq!(program.validate(), Ok(()));

    program.add_with(fill(run(&a, 0, 3)), |step| step.is_tested = true);
    program.add(upload(run(&a, 2, 2), 2));
    program.check(a.whole(0));
    assert_eq!(program.validate(), Err(Illegal::Unfinished(107)));

    let bytes = buffer(1, 16, None);
    let texels = image(2, Shape::new(ImageType::D1Buffer, [4, 1, 1]), Some(&bytes));
    let mut program = Program::on(&bytes);
    program.create(&[&texels]);
    program.add_with(fill(run(&texels, 1, 2)), |step| step.is_tested = true);
    program.check(run(&bytes, 4, 7));
    assert_eq!(program.validate(), Err(Illegal::Unfinished(103)));
    program.check(run(&bytes, 4, 8));
    assert_eq!(program.validate(), Ok(()));
}

#[test]
fn a_result_must_be_checked_once() {
    let mut program = Program::on(&square(1));
    let download = program.add(download(square(1).whole(0)));
    assert_eq!(program.validate(), Err(Illegal::Unfinished(102)));
    program.add(Action::Check(Rc::clone(&download), None));
    assert_eq!(program.validate(), Ok(()));
    program.add(Action::Check(download, None));
    assert_eq!(program.validate(), Err(Illegal::NotAlive(102)));
}

#[test]
fn a_mapped_object_is_left_alone_until_its_unmap() {
    let (a, b) = (square(1), square(2));
    let while_mapped = |mode, action| {
        let start = [Action::Create(Rc::clone(&b), None), Action::Map(run(&a, 0, 2), mode)];
        after(&a, start.into_iter().chain([Action::Finish, action, Action::Unmap(103)]))
    };
    let (copy, refused) = (|| Action::Copy(a.whole(0), b.whole(0)), Err(Illegal::Mapped(103)));
    assert_eq!(while_mapped(MapMode::Read, copy()), Ok(()));
    assert_eq!(while_mapped(MapMode::Write, copy()), refused);
    assert_eq!(while_mapped(MapMode::Read, fill(a.whole(0))), refused);
    assert_eq!(while_mapped(MapMode::Read, Action::Release(Rc::clone(&a))), refused);
    assert_eq!(while_mapped(MapMode::Read, Action::Unmap(103)), Err(Illegal::NotAlive(103)));

    let store = |length| {
        let transfer = Transfer { route: Route::Mapping(103), ..direct(run(&a, 0, length)) };
        Action::Upload(transfer, Some(TexelSpec::of_kind(Data::Plain)))
    };
    assert_eq!(while_mapped(MapMode::Write, store(2)), Ok(()));
    assert_eq!(while_mapped(MapMode::Write, store(3)), Err(Illegal::OutOfBounds));
    assert_eq!(while_mapped(MapMode::Read, store(2)), refused);
    let unmapped = after(&a, [Action::Map(a.whole(0), MapMode::Read)]);
    assert_eq!(unmapped, Err(Illegal::Unfinished(102)));
}

#[test]
fn a_second_queue_needs_an_event_or_the_hosts_wait() {
    let pool = buffer(1, 64, None);
    let view = image(2, Shape::new(ImageType::D1Buffer, [16, 1, 1]), Some(&pool));
    let validate = |between: Option<Action>, after: Vec<StepId>| {
        let mut program = Program::default();
        program.create(&[&pool, &view]);
        program.add_with(upload(pool.whole(0), 1), |step| step.has_event = true);
        between.map(|action| program.add(action));
        program.add_with(fill(view.whole(0)), |step| (step.queue, step.after) = (SECOND, after));
        program.validate()
    };
    assert_eq!(validate(None, vec![]), Err(Illegal::Unordered(102)));
    assert_eq!(validate(None, vec![102]), Ok(()));
    assert_eq!(validate(Some(Action::Finish), vec![]), Ok(()));
    assert_eq!(validate(None, vec![101]), Err(Illegal::NotAlive(101)));
    // The event covers only what came before it.
    assert_eq!(validate(Some(download(pool.whole(0))), vec![102]), Err(Illegal::Unordered(103)));
}

#[test]
fn a_write_through_one_view_shows_in_the_others_and_nowhere_else() {
    let pool = buffer(1, 64, None);
    let part = buffer(2, 32, Some((&pool, 16)));
    let view = image(3, Shape::new(ImageType::D1Buffer, [8, 1, 1]), Some(&part));
    let mut program = Program::on(&pool);
    let mut expected = program.model().snapshot(&pool).unwrap().extract(&pool.whole(0));
    program.create(&[&part, &view]);
    program.add(fill(run(&view, 1, 2)));
    program.add(Action::Release(Rc::clone(&part)));
    let download = program.add(download(pool.whole(0)));

    expected[20..28].copy_from_slice(&[1, 2, 3, 4, 1, 2, 3, 4]);
    let model = program.model();
    let snapshot = &model.result(&download).0[0];
    assert_eq!(snapshot.extract(&pool.whole(0)), expected);
    assert_eq!(snapshot.image(&view).bytes(0), &expected[16..48]);
}

#[test]
fn the_padding_under_an_image_holds_what_was_last_sent_there() {
    let (pool, shape) = (buffer(1, 24, None), Shape::new(ImageType::D2Buffer, [2, 2, 1]));
    let tight = image(2, shape, Some(&pool));
    let layout = Layout::new(shape, &tight.codec, Pitch::Extra { row: 1, slice: 0 }, 1);
    let view = Rc::new(MemoryObject { layout, ..(*tight).clone() });
    let padded = || Transfer { place: view.whole(0), route: Route::Buffer, layout };
    let read_after = |write| {
        let mut program = Program::default();
        program.create(&[&pool, &view]);
        program.add(write);
        let model = program.model();
        let download = program.add(Action::Download(padded()));
        program.add(Action::Check(download, None));
        program.validate().map(|()| model.snapshot(&pool).unwrap().extract(&run(&pool, 20, 4)))
    };
    let texels = Some(TexelSpec::of_kind(Data::Random));
    assert_eq!(read_after(Action::Upload(padded(), texels)), Ok(vec![CANARY; 4]));
    assert_eq!(read_after(upload(view.whole(0), 1)), Err(Illegal::Undefined));
    assert_ne!(read_after(upload(pool.whole(0), 1)).unwrap(), [CANARY; 4]);
}

#[test]
fn a_result_keeps_what_its_step_read_although_a_write_comes_before_its_check() {
    let a = square(1);
    let mut program = Program::on(&a);
    let before = program.model().snapshot(&a).unwrap().extract(&a.whole(0));
    let download = program.add(download(a.whole(0)));
    program.add(upload(a.whole(0), 2));

    let model = program.model();
    assert_eq!(model.result(&download).0[0].extract(&a.whole(0)), before);
    assert_ne!(model.snapshot(&a).unwrap().extract(&a.whole(0)), before);
}

#[test]
fn a_converted_texel_is_a_colour_until_a_check_has_seen_it_and_then_what_was_seen() {
    let a = square(1);
    let mut program = Program::on(&a);
    program.add(fill(run(&a, 1, 3)));
    let download = program.add(download(run(&a, 0, 2)));
    let mut model = program.model();
    let written = |model: &MemoryModel| {
        model.snapshot(&a).unwrap().conversions(&run(&a, 0, 4)).unwrap().is_written
    };
    assert_eq!(written(&model), [false, true, true, true]);
    model.apply_check(&download, Some(&[9; 8]));
    assert_eq!(written(&model), [false, false, true, true]);
    assert_eq!(model.snapshot(&a).unwrap().extract(&run(&a, 1, 1)), [9; 4]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn what_is_left_of_a_region_has_each_other_texel_once(
        numbers in prop::array::uniform4(prop::array::uniform3(0..4_usize)),
    ) {
        let [region, hole] = [0, 2].map(|first| Region {
            origin: numbers[first],
            size: numbers[first + 1].map(|length| length + 1),
        });
        let (parts, all) = (region.without(hole), Region { origin: [0; 3], size: [8; 3] });
        for texel in (0..all.texels()).map(|index| all.position(index)) {
            let count = parts.iter().filter(|part| part.contains(texel)).count();
            prop_assert_eq!(count, usize::from(region.contains(texel) && !hole.contains(texel)));
        }
    }
}
