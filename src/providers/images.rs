//! What the name of an image says.

/// The minor version of Kubernetes in an image's name, such as `ubuntu-2404-kube-v1.33.4`. A number
/// counts only after a word for Kubernetes, since operating systems have versions too.
pub fn minor_in_name(image: &str) -> Option<u32> {
    let name = image.to_ascii_lowercase();
    let mut words = name.split(|next: char| !next.is_ascii_alphanumeric());
    words.find(|word| ["k8s", "kube", "kubernetes"].contains(word))?;
    if words.next()?.trim_start_matches('v') != "1" {
        return None;
    }
    words.next()?.parse().ok()
}
