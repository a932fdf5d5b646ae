//! The tables of formats: enums, pairings, layouts and what a device must list.

use crate::support::*;

#[test]
fn orders_have_the_values_of_the_headers() {
    let core = "r a rg ra rgb rgba bgra argb intensity luminance rx rgx rgbx depth depth_stencil \
                srgb srgbx srgba sbgra abgr";
    let apple = [("1rgb_apple", 0x1000_0006), ("bgr1_apple", 0x1000_0007)];
    let rows = Vec::from_iter(core.split(' ').zip(0x10B0..).chain(apple));
    assert_eq!(rows.len(), O::ALL.len());
    for (name, code) in rows {
        assert_eq!(O::from_code(code).map(O::name), Some(name));
        assert_eq!(name.parse().map(O::code), Ok(code));
    }
    assert_eq!(O::from_code(0x10C4), None);
}

#[test]
fn types_have_the_values_of_the_headers() {
    let first = "snorm_int8 snorm_int16 unorm_int8 unorm_int16 unorm_short_565 unorm_short_555 \
                 unorm_int_101010 signed_int8 signed_int16 signed_int32 unsigned_int8 \
                 unsigned_int16 unsigned_int32 half_float float unorm_int24 unorm_int_101010_2 \
                 unorm_int10x6_ext";
    let second = "unsigned_int_raw10_ext unsigned_int_raw12_ext unorm_int_2_101010_ext \
                  unsigned_int10x6_ext unsigned_int12x4_ext unsigned_int14x2_ext \
                  unorm_int12x4_ext unorm_int14x2_ext";
    let rows = first.split(' ').zip(0x10D0..).chain(second.split(' ').zip(0x10E3..));
    let rows = Vec::from_iter(rows.chain([("sfixed14_apple", 0x1000_0008)]));
    assert_eq!(rows.len(), T::ALL.len());
    for (name, code) in rows {
        let ty: T = name.parse().unwrap();
        let class = match name.split('_').next() {
            Some("signed") => Class::Int,
            Some("unsigned") => Class::Uint,
            _ => Class::Float,
        };
        assert_eq!((ty.code(), T::from_code(code), ty.class()), (code, Some(ty), class));
    }
    assert_eq!(T::from_code(0x10E2), None);
}

#[test]
fn image_types_have_the_values_of_the_headers() {
    use ImageType::*;
    let codes = [D2, D2Buffer, D3, D2Array, D1, D1Array, D1Buffer].map(ImageType::code);
    assert_eq!(codes, [0x10F1, 0x10F1, 0x10F2, 0x10F3, 0x10F4, 0x10F5, 0x10F6]);
}

#[test]
fn special_types_and_orders_pair_only_as_the_specification_says() {
    let orders = |ty| Vec::from_iter(Format::all().filter(|f| f.ty == ty).map(|f| f.order));
    let types = |order| Vec::from_iter(Format::all().filter(|f| f.order == order).map(|f| f.ty));
    for ty in [T::UnormShort565, T::UnormShort555, T::UnormInt101010] {
        assert_eq!(orders(ty), [O::Rgb, O::Rgbx]);
    }
    for &ty in T::ALL.iter().filter(|ty| ["x6", "x4", "x2"].iter().any(|x| ty.name().contains(x))) {
        assert_eq!(orders(ty), [O::R, O::Rg, O::Rgba]);
    }
    for (ty, order) in [
        (T::UnormInt101010A2, O::Rgba),
        (T::UnormIntA2101010Ext, O::Abgr),
        (T::UnsignedIntRaw10Ext, O::R),
        (T::UnsignedIntRaw12Ext, O::R),
        (T::Sfixed14Apple, O::Rgba),
    ] {
        assert_eq!(orders(ty), [order]);
    }
    for order in [O::Srgb, O::Srgbx, O::Srgba, O::Sbgra, O::OneRgbApple, O::Bgr1Apple] {
        assert_eq!(types(order), [T::UnormInt8]);
    }
    assert_eq!(types(O::Depth), [T::UnormInt16, T::Float, T::UnormInt24]);
    assert_eq!(types(O::DepthStencil), [T::Float, T::UnormInt24]);
    // 14 plain orders with each of 12 plain types, then the rows above.
    assert_eq!(Format::all().count(), 14 * 12 + 6 + 18 + 5 + 6 + 3 + 2);
}

/// A test that expects the driver to refuse such a pair still needs its size.
#[test]
fn an_illegal_pair_has_a_codec_too() {
    for (&order, &ty) in O::ALL.iter().flat_map(|o| T::ALL.iter().map(move |t| (o, t))) {
        let codec = codec(order, ty);
        assert!((1..=16).contains(&codec.bytes(1)));
        assert_eq!(codec.read(codec.pack([0; 4]), &Model::default()).len(), 4);
    }
}

#[test]
fn each_order_reads_its_channels_into_their_components() {
    #[rustfmt::skip]
    let rows = [
        (O::R, [5, 0, 0, 1]), (O::A, [0, 0, 0, 5]), (O::Rg, [5, 6, 0, 1]), (O::Ra, [5, 0, 0, 6]),
        (O::Rgb, [5, 6, 7, 1]), (O::Rgba, [5, 6, 7, 8]), (O::Bgra, [7, 6, 5, 8]),
        (O::Argb, [6, 7, 8, 5]), (O::Abgr, [8, 7, 6, 5]), (O::Intensity, [5; 4]),
        (O::Luminance, [5, 5, 5, 1]), (O::Rx, [5, 0, 0, 1]), (O::Rgx, [5, 6, 0, 1]),
        (O::Rgbx, [5, 6, 7, 1]),
    ];
    for (order, color) in rows {
        let codec = codec(order, T::UnsignedInt8);
        let read = codec.read(codec.load(&[5, 6, 7, 8], 0), &Model::default());
        assert_eq!(read, color.map(Allowed::Bits), "{order}");
    }
}

#[test]
fn each_format_packs_a_colour_into_its_bits() {
    let rows: [(O, T, u32); _] = [
        (O::Rgba, T::UnormInt8, 0x66BF_40FF),
        (O::Bgra, T::UnormInt8, 0x66FF_40BF),
        (O::Argb, T::UnormInt8, 0xBF40_FF66),
        (O::Abgr, T::UnormInt8, 0xFF40_BF66),
        (O::Ra, T::UnormInt8, 0x66FF),
        (O::A, T::UnormInt8, 0x66),
        (O::Intensity, T::UnormInt8, 0xFF),
        (O::Luminance, T::UnormInt8, 0xFF),
        (O::OneRgbApple, T::UnormInt8, 0xBF40_FFFF),
        (O::Bgr1Apple, T::UnormInt8, 0xFFFF_40BF),
        (O::Sbgra, T::UnormInt8, 0x66FF_89E1),
        (O::Rgb, T::UnormShort565, 0xFA17),
        (O::Rgb, T::UnormShort555, 0x7D17),
        (O::Rgbx, T::UnormInt101010, 0x3FF4_02FF),
        (O::Rgba, T::UnormInt101010A2, 0xFFD0_0BFD),
        (O::Abgr, T::UnormIntA2101010Ext, 0x6FF4_03FF),
        (O::Rg, T::UnormInt10x6Ext, 0x4000_FFC0),
    ];
    let color = floats([1.0, 0.25, 0.75, 0.4]);
    for (order, ty, word) in rows {
        let (codec, mut bytes) = (codec(order, ty), [0; 4]);
        let codes = codec.pack(color);
        codec.store(&mut bytes, 0, codes);
        assert_eq!(u32::from_le_bytes(bytes), word, "{order} {ty}");
        // These have no conversion rule, and so may round either way.
        if matches!(
            ty,
            T::UnormShort565 | T::UnormShort555 | T::UnormInt101010A2 | T::UnormIntA2101010Ext
        ) {
            assert_eq!(judge_write(&codec, color, codes, &Model::default()), Judgement::Accepted);
            continue;
        }
        for (channel, stored) in codec.write(color, &Model::default()).iter().enumerate() {
            assert_only(|code| stored.judge(code), masks(&codec)[channel], &[codes[channel]]);
        }
    }
}

#[test]
fn raw_texels_share_a_byte_of_low_bits() {
    let rows: [(T, &[u32], &[u8]); _] = [
        (T::UnsignedIntRaw10Ext, &[0x3FF, 0, 0x155, 0x2AA], &[0xFF, 0, 0x55, 0xAA, 0x93]),
        (T::UnsignedIntRaw12Ext, &[0xABC, 0x123], &[0xAB, 0x12, 0x3C]),
    ];
    for (ty, group, bytes) in rows {
        let codes = Vec::from_iter(group.repeat(2).into_iter().map(|code| [code, 0, 0, 0]));
        let image = image(codec(O::R, ty), ImageType::D2, [ty.width_multiple(), 2, 1], &codes);
        assert_eq!(image.bytes(0), bytes.repeat(2));
        assert_eq!(texels(image.codec(), image.bytes(0)), codes);
    }
}

#[test]
fn unused_bits_are_neither_read_nor_changed() {
    for (order, ty, unused) in [
        (O::Rgb, T::UnormShort555, 0x8000),
        (O::Rgb, T::UnormInt101010, 0xC000_0000),
        (O::Rg, T::UnormInt10x6Ext, 0x003F_003F),
        (O::Rg, T::UnsignedInt12x4Ext, 0x000F_000F),
        (O::Rg, T::UnormInt14x2Ext, 0x0003_0003_u32),
    ] {
        let codec = codec(order, ty);
        let mut bytes = vec![0xFF; codec.bytes(1)];
        codec.store(&mut bytes, 0, [0; 4]);
        assert_eq!(bytes, unused.to_le_bytes()[..bytes.len()], "{ty}");
        assert_eq!(codec.load(&bytes, 0), [0; 4]);
    }
}

#[test]
fn the_device_chooses_a_texels_size_only_where_the_specification_leaves_it_open() {
    let second = |order, ty, bytes| {
        let codec = codec(order, ty).with_texel_size(bytes)?;
        Some(codec.load(&[1, 2, 3, 4, 5, 6, 7, 8], 1))
    };
    assert_eq!(second(O::Rx, T::UnormInt8, 1), Some([2, 0, 0, 0]));
    assert_eq!(second(O::Rx, T::UnormInt8, 2), Some([3, 4, 0, 0]));
    assert_eq!(second(O::Rgb, T::UnormInt8, 3), Some([4, 5, 6, 0]));
    assert_eq!(second(O::Rgb, T::UnormInt8, 4), Some([5, 6, 7, 0]));
    assert_eq!(second(O::Rgb, T::UnormInt8, 2), None);
    assert_eq!(second(O::Rx, T::UnormInt8, 0), None);
    assert_eq!(second(O::Rg, T::UnormInt8, 2), Some([3, 4, 0, 0]));
    assert_eq!(second(O::Rg, T::UnormInt8, 4), None);
    assert_eq!(second(O::R, T::UnsignedIntRaw10Ext, 2), None);
}

#[test]
fn each_edition_requires_its_number_of_formats() {
    use {Edition::*, ImageType::*, Usage::*};
    for (edition, image, usage, count) in [
        (Full, D2, ReadOnly, 11),
        (Full, D1Buffer, WriteOnly, 11),
        (Full, D3, KernelReadAndWrite, 18),
        (Full2x, D1Array, WriteOnly, 37),
        (Full2x, D1Array, ReadOnly, 38),
        (Full2x, D1Buffer, ReadOnly, 37),
        (Full2x, D2Array, WriteOnly, 39),
        (Full2x, D2, ReadOnly, 40),
        (Full2x, D2, KernelReadAndWrite, 18),
        (Embedded, D2, ReadWrite, 10),
        (Embedded, D2, KernelReadAndWrite, 0),
    ] {
        let required = Format::all().filter(|&format| edition.requires(format, image, usage));
        assert_eq!(required.count(), count, "{edition:?} {image} {usage}");
    }
    let unorm16 = Format::new(O::Rgba, T::UnormInt16);
    assert!(Full.requires(unorm16, D2, ReadWrite));
    assert!(!Full.requires(unorm16, D2, KernelReadAndWrite));
}
