//! Judges what a step of a sequence read. Bytes that are undefined are not judged, and a wrong texel
//! is traced to the steps that it should have come from, and did.

use std::iter::zip;

use super::assess::Judge;
use super::check::Check;
use super::history::{LONGEST_RUN, Sighting, trace};
use super::lookups::{FastReads, ReadCheck};
use super::texels::{Change, TexelCheck};
use crate::program::{Certainty, Launch, MemoryModel, Place, SeenChoices, Step, Transfer};
use crate::reference::{Allowed, Color, Judgement, Model, Region};

/// The number of the block that holds a result, and its bytes.
type Block<'a> = (usize, &'a [u8]);

pub fn check_download(
    judge: &mut Judge,
    (of, Transfer { place, layout, .. }): (&Step, &Transfer),
    (block, bytes): Block,
    memory: &MemoryModel,
    seen: &mut SeenChoices,
) {
    let (snapshot, size) = (&memory.result(of).0[0], place.codec.bytes(1));
    // A driver that claims too early to be done may still be writing the bytes.
    let (mut expected, found) = (snapshot.extract(place), layout.gather(bytes).into_owned());
    let certainties = snapshot.certainties(place).unwrap_or_default();
    let [lowest, highest] = [0, 1].map(|end| {
        Vec::from_iter(zip(&certainties, &expected).map(|(it, &own)| it.ends(own)[end]))
    });
    for ((expected, &found), &certainty) in zip(zip(&mut expected, &*found), &certainties) {
        *expected = seen.settle(certainty, *expected, found);
    }
    let unknown =
        certainties.chunks(size).filter(|texel| texel.iter().all(|&it| it == Certainty::UNKNOWN));
    let moved = place.region.texels() - unknown.count();
    let check = |before, bounds| TexelCheck {
        place,
        before,
        found: &found,
        block,
        layout: *layout,
        change: Change::None,
        simulated: None,
        moved,
        pinned: &[],
        bounds,
    };
    let (low, high) = (check(&lowest, &[]), check(&highest, &[]));
    let bounds: [&dyn Check; 2] = [&low, &high];
    let check = check(&expected, if certainties.is_empty() { &[] } else { &bounds });
    conclude(judge, &check, of, |sample| {
        let rest_of_row = place.region.size[0] - sample % place.region.size[0];
        let found = found[sample * size..][..(rest_of_row * size).min(LONGEST_RUN)].to_vec();
        Some(Sighting { place: texel_of(place, place.region.position(sample)), found })
    });
}

pub fn check_reads(
    judge: &mut Judge,
    (of, launch): (&Step, &Launch),
    (block, bytes): Block,
    memory: &MemoryModel,
    seen: &mut SeenChoices,
) {
    let (read, object) = (launch.read().expect("the kernel has results"), &launch.images[0]);
    let ((snapshots, data), codec) = (memory.result(of), &object.codec);
    let (coords, level) = (data.arrays[0].values(), object.whole(read.level));
    let mut images = [snapshots[0].image(object)];
    let mut results: Vec<Color> = bytemuck::cast_slice(bytes).to_vec();
    let stored = |color: Color| {
        let mut texel = vec![0; codec.bytes(1)];
        codec.store(&mut texel, 0, codec.pack(color));
        texel
    };
    judge.read_as_halves(read.is_half);

    let mut unjudged = 0;
    let certainties = Vec::from_iter(
        (0..object.levels()).map(|level| snapshots[0].certainties(&object.whole(level))),
    );
    // The model holds the lower of a texel's two codes.
    let ends = certainties.iter().any(Option::is_some).then(|| {
        let mut highest = images.clone();
        for (level, own) in zip(0.., &certainties).filter(|it| it.1.is_some()) {
            for (byte, certainty) in zip(highest[0].bytes_mut(level), own.iter().flatten()) {
                *byte = certainty.other().unwrap_or(*byte);
            }
        }
        [images.clone(), highest]
    });
    if let Some(ends) = &ends {
        let (model, fast) = (judge.conforming(), FastReads::default());
        let bytes_of = |(level, texel)| {
            let start = codec.bytes(object.shape.level(level).index(texel));
            let all = certainties[level as usize].as_deref();
            (start, all.map_or(&[][..], |all| &all[start..][..codec.bytes(1)]))
        };
        let [low, high] =
            ends.each_ref().map(|it| ReadCheck::new(read, it, &fast, coords, block, &results));
        // These lookups are taken to have returned what the model has.
        let mut excused = Vec::new();
        for sample in (0..results.len()).filter(|_| !low.has_expected()) {
            let texel = low.texel(sample).map(|texel| (read.level, texel));
            let taps = texel.map_or_else(|| low.taps(sample, &model), |texel| vec![texel]);
            let touched = || taps.iter().flat_map(|&tap| bytes_of(tap).1);
            if touched().any(|&it| it == Certainty::UNKNOWN) {
                unjudged += 1;
                excused.push(sample);
            } else if touched().all(|&it| it == Certainty::EXACT) {
            } else if let Some((start, own)) = texel.map(bytes_of) {
                let expected = &mut images[0].bytes_mut(read.level)[start..];
                for ((expected, found), &certainty) in
                    zip(zip(expected, stored(results[sample])), own)
                {
                    *expected = seen.settle(certainty, *expected, found);
                }
            } else if low.is_between(&high, sample, &model) {
                excused.push(sample);
            }
        }
        let fast = FastReads::default();
        let check = ReadCheck::new(read, &images, &fast, coords, block, &results);
        let taken = Vec::from_iter(excused.iter().map(|&sample| check.preferred(sample, &model)));
        zip(excused, taken).for_each(|(sample, color)| results[sample] = color);
    }

    let fast = FastReads::default();
    let check = |images| ReadCheck::new(read, images, &fast, coords, block, &results);
    let ends = Vec::from_iter(ends.iter().flatten().map(|images| check(images)));
    let bounds = Vec::from_iter(ends.iter().map(|it| it as &dyn Check));
    let mut check = check(&images);
    check.bounds = &bounds;
    conclude(judge, &check, of, |sample| {
        // The plan's `expect` may be what is wrong, and then the texel is its own.
        let [x, y, z] = check.texel(sample).filter(|_| !check.has_expected())?;
        let is_next = |step: &usize| {
            sample + step < results.len() && check.texel(sample + step) == Some([x + step, y, z])
        };
        // A colour that no texel gives is a wrong conversion, and not another step's texel.
        let is_texel = |step: &usize| {
            let color = results[sample + step];
            let allowed = codec
                .read(codec.pack(color), &Model { half_reads: read.is_half, ..Model::default() });
            zip(allowed, color)
                .all(|(allowed, bits): (Allowed, _)| allowed.judge(bits) != Judgement::Rejected)
        };
        let run = (0..LONGEST_RUN / codec.bytes(1)).take_while(is_next).take_while(is_texel);
        Some(Sighting {
            place: texel_of(&level, [x, y, z]),
            found: run.flat_map(|step| stored(results[sample + step])).collect(),
        })
    });
    judge.progress.samples -= unjudged;
}

fn texel_of(place: &Place, origin: [usize; 3]) -> Place {
    place.with(Region { origin, size: [1; 3] })
}

/// Judges `check`. `sighting` gives the texel of a wrong sample, and the bytes found from there on.
fn conclude(
    judge: &mut Judge,
    check: &dyn Check,
    of: &Step,
    sighting: impl Fn(usize) -> Option<Sighting>,
) {
    let Some(sample) = judge.first_rejected(check) else { return };
    let traced = judge.outline().zip(sighting(sample)).map(|(outline, it)| trace(outline, of, &it));
    judge.assess_traced(check, sample, traced.unwrap_or_default());
}
