//! The repository and the revision that a release comes from, and the pages that show them.

use serde::Deserialize;

use super::Module;
use super::module::{check_path, split_major};

/// What go records of a release under `Origin`. Proxies lack it for many releases.
#[derive(Debug, Default, Deserialize)]
#[serde(rename_all = "PascalCase", default)]
pub struct RecordedOrigin {
    #[serde(rename = "URL")]
    url: String,
    /// The module's folder in the repository, without the suffix of a major.
    subdir: String,
    #[serde(rename = "Ref")]
    reference: String,
}

/// The programs whose addresses are known.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Forge {
    /// Codeberg has the same addresses.
    GitHub,
    GitLab,
    Gitiles,
}

/// A folder of a repository, which holds a module.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Home {
    forge: Forge,
    /// The host and the path of the repository.
    pub repository: String,
    folder: String,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Revision {
    Tag(String),
    Commit(String),
}

impl Home {
    /// `None` for a host that is not known. A record can say anything, so only plain names are taken from it.
    pub fn recorded(origin: &RecordedOrigin) -> Option<Self> {
        let address = origin.url.strip_prefix("https://")?.trim_end_matches('/');
        let repository = address.strip_suffix(".git").unwrap_or(address);
        check_path(repository).ok()?;
        if !origin.subdir.is_empty() {
            check_path(&origin.subdir).ok()?;
        }
        let forge = match repository.split('/').collect::<Vec<_>>()[..] {
            ["github.com" | "codeberg.org", _, _] => Forge::GitHub,
            ["gitlab.com", _, _, ..] => Forge::GitLab,
            [host, _, ..] if host.ends_with(".googlesource.com") => Forge::Gitiles,
            _ => return None,
        };
        Some(Self { forge, repository: repository.to_owned(), folder: origin.subdir.clone() })
    }

    /// `None` unless the path alone says where the repository's name ends, which a vanity path never does.
    pub fn of_path(path: &str) -> Option<Self> {
        check_path(path).ok()?;
        let elements: Vec<&str> = path.split('/').collect();
        let repository = elements.get(..3)?.join("/");
        let below = split_major(path).0.strip_prefix(&repository).unwrap_or_default();
        let folder = below.trim_start_matches('/').to_owned();
        let forge = match elements[0] {
            "github.com" | "codeberg.org" => Forge::GitHub,
            // A further element may be a folder, or a repository in a subgroup.
            "gitlab.com" if folder.is_empty() => Forge::GitLab,
            _ => return None,
        };
        let repository = repository.strip_suffix(".git").unwrap_or(&repository).to_owned();
        Some(Self { forge, repository, folder })
    }

    pub fn is_in_repository_of(&self, other: &Self) -> bool {
        self.repository.eq_ignore_ascii_case(&other.repository)
    }

    /// The tag or the commit of a release that lies here.
    pub fn revision(&self, release: Module, origin: Option<&RecordedOrigin>) -> Revision {
        if let Some((_, hash)) = release.version.commit() {
            return Revision::Commit(hash.to_owned());
        }
        let recorded = origin.and_then(|origin| origin.reference.strip_prefix("refs/tags/"));
        if let Some(tag) = recorded.filter(|tag| check_path(tag).is_ok()) {
            return Revision::Tag(tag.to_owned());
        }
        let version = release.version.as_str().trim_end_matches("+incompatible");
        if self.folder.is_empty() {
            return Revision::Tag(version.to_owned());
        }
        Revision::Tag(format!("{}/{version}", self.folder))
    }

    pub fn comparison(&self, old: &Revision, new: &Revision) -> String {
        let (repository, old, new) = (&self.repository, old.name(), new.name());
        match self.forge {
            Forge::GitHub => format!("https://{repository}/compare/{old}...{new}"),
            Forge::GitLab => format!("https://{repository}/-/compare/{old}...{new}"),
            Forge::Gitiles => format!("https://{repository}/+log/{old}..{new}"),
        }
    }

    pub fn page_of(&self, revision: &Revision) -> String {
        let section = match (self.forge, revision) {
            (Forge::GitHub, Revision::Tag(_)) => "releases/tag",
            (Forge::GitHub, Revision::Commit(_)) => "commit",
            // GitLab has no page of a release for a bare tag.
            (Forge::GitLab, Revision::Tag(_)) => "-/tags",
            (Forge::GitLab, Revision::Commit(_)) => "-/commit",
            (Forge::Gitiles, Revision::Tag(_)) => "+/refs/tags",
            (Forge::Gitiles, Revision::Commit(_)) => "+",
        };
        format!("https://{}/{section}/{}", self.repository, revision.name())
    }
}

impl Revision {
    fn name(&self) -> &str {
        match self {
            Self::Tag(name) | Self::Commit(name) => name,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn page(home: Option<Home>, release: &str) -> Option<String> {
        let home = home?;
        Some(home.page_of(&home.revision(Module::parse(release).unwrap(), None)).replace("https://", ""))
    }

    #[test]
    fn a_path_gives_the_tag_only_where_it_names_the_repository() {
        for (release, expected) in [
            ("github.com/a/b/v2@v2.1.0", Some("github.com/a/b/releases/tag/v2.1.0")),
            ("github.com/a/b/c/d/v3@v3.0.0-rc.1", Some("github.com/a/b/releases/tag/c/d/v3.0.0-rc.1")),
            ("github.com/a/b/v2/c@v0.1.0", Some("github.com/a/b/releases/tag/v2/c/v0.1.0")),
            ("github.com/a/v2@v2.0.0", Some("github.com/a/v2/releases/tag/v2.0.0")),
            ("github.com/a/b@v26.1.4+incompatible", Some("github.com/a/b/releases/tag/v26.1.4")),
            ("gitlab.com/a/b/v2@v2.0.0", Some("gitlab.com/a/b/-/tags/v2.0.0")),
            ("gitlab.com/a/b/c@v1.0.0", None),
            ("github.com/a@v1.0.0", None),
            ("github.com.example/a/b@v1.0.0", None),
            ("golang.org/x/net@v0.30.0", None),
        ] {
            let home = Home::of_path(release.split('@').next().unwrap());
            assert_eq!(page(home, release).as_deref(), expected, "{release}");
        }
    }

    #[test]
    fn a_record_counts_only_with_plain_names_on_a_known_host() {
        for (url, subdir, expected) in [
            ("https://github.com/a/b.git", "c", Some("github.com/a/b/releases/tag/c/v1.0.0")),
            ("https://gitlab.com/a/b/c", "", Some("gitlab.com/a/b/c/-/tags/v1.0.0")),
            ("https://go.googlesource.com/net", "", Some("go.googlesource.com/net/+/refs/tags/v1.0.0")),
            ("https://me:secret@github.com/a/b", "", None),
            ("https://github.com/a/b)[x](y", "", None),
            ("https://github.com/a/b", "../../c", None),
            ("https://git.example.com/a/b", "", None),
            ("ssh://github.com/a/b", "", None),
        ] {
            let origin = RecordedOrigin { url: url.into(), subdir: subdir.into(), reference: String::new() };
            assert_eq!(page(Home::recorded(&origin), "example.com/m@v1.0.0").as_deref(), expected, "{url}");
        }
    }
}
