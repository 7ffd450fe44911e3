//! The image comparison that the rendering tests rely on.

use crate::support::test_image::TestImage;

#[test]
fn a_seam_of_one_row_is_a_mismatch_and_rounding_is_not() {
    let waves = TestImage::waves(1, 0.4);
    let expected = TestImage::from_fn(256, 256, |uv| waves.sample(uv));
    let mut actual = expected.quantize();
    assert_eq!(actual.find_mismatch(&expected), None);

    for texel in &mut actual.texels[100 * 256..101 * 256] {
        texel.y += 12.0 / 255.0;
    }
    assert!(actual.find_mismatch(&expected).is_some());
}
