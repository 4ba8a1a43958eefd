# Answers exiftool.py. The exiftool command can stay open too, but it takes no bytes from a pipe,
# and it never ends if its caller is killed. A message is a list of strings, each after its length.
use strict;
use Digest::MD5 qw(md5_hex);

BEGIN { $Image::ExifTool::configFile = '' }    # the user's own configuration changes nothing here
use Image::ExifTool;

my $PATIENCE = shift;    # seconds to wait for a request, or to spend on one

%Image::ExifTool::UserDefined = ('Image::ExifTool::XMP::Main' =>
    { lookalike => { SubDirectory => { TagTable => 'Image::ExifTool::UserDefined::lookalike' } } });
%Image::ExifTool::UserDefined::lookalike = (
    GROUPS    => { 0 => 'XMP', 1 => 'XMP-lookalike', 2 => 'Image' },
    NAMESPACE => { lookalike => 'urn:lookalike:keywords/1.0/' },
    WRITABLE  => 'string',
    map { $_ => { List => 'Bag' } } qw(Written Guessed Beside For),
);

# "Group:Name" and value of each tag whose name matches. A list gives a pair for each item.
sub read_tags {
    my ($path, $bytes, $names, %options) = @_;
    my $as_digests = delete $options{Digests};    # binary values, such as previews
    my $tool = Image::ExifTool->new;
    $tool->Options(PrintConv => 0, Composite => 0, Duplicates => 1, ListJoin => undef, %options);
    $tool->Options(IgnoreMinorErrors => 1);    # or it would stop at the 1,000th item of a list
    my $extract = $options{RequestTags} ? 'ImageInfo' : 'ExtractInfo';    # the second is quicker
    $tool->$extract(length $path ? $path : \$bytes);
    # Older cameras give only a number for the lens. Working out its name is slow.
    my ($named, @numbers) =
        map { scalar $tool->GetValue($_, 'Raw') } qw(LensModel LensType LensIDNumber);
    $tool->BuildCompositeTags if !$named && grep { defined } @numbers;
    my @pairs;
    for my $key (grep { /^(?:$names)(?: \(\d+\))?$/ } $tool->GetFoundTags('File')) {
        my ($name, $group) = (Image::ExifTool::GetTagName($key), $tool->GetGroup($key, 0));
        $group = $tool->GetGroup($key, 1) if $group eq 'XMP';
        for my $value ($tool->GetValue($key, $name eq 'LensID' ? 'PrintConv' : 'ValueConv')) {
            $value = $as_digests ? md5_hex($$value) : $$value if ref $value eq 'SCALAR';
            push @pairs, "$group:$name", $value // '';
        }
    }
    return @pairs;
}

# Copies a file with other values for some tags, whose items have NULs between them.
# Gives the cause if it fails. Open files are judged by their contents, whatever their names.
sub write_tags {
    my ($path, $copy, %values) = @_;
    my $tool = Image::ExifTool->new;
    $tool->Options(CharsetIPTC => 'UTF8');
    for my $name (sort keys %values) {
        my @items = split /\0/, $values{$name};
        my (undef, $error) = $tool->SetNewValue($name, @items ? \@items : undef, Protected => 1);
        return $error if $error;
    }
    open my $from, '<:raw', $path or return "$!";
    open my $to, '+>:raw', $copy or return "$!";
    $tool->WriteInfo($from, $to) or return $tool->GetValue('Error') // 'no cause given';
    close $to or return "$!";
    return;
}

# Distance in km, then the entry of the nearest town with so many inhabitants.
sub locate {
    my ($position, $inhabitants, $reach) = @_;
    require Image::ExifTool::Geolocation;
    my ($towns, $distances) = Image::ExifTool::Geolocation::Geolocate($position,
        { GeolocMinPop => $inhabitants, GeolocMaxDist => $reach, GeolocFeature => '-PPLX' });
    return unless $towns;
    return $distances->[0][0], map { $_ // '' } Image::ExifTool::Geolocation::GetEntry($towns->[0]);
}

my %OPERATIONS = (read => \&read_tags, write => \&write_tags, locate => \&locate);

binmode $_ for \*STDIN, \*STDOUT;
$| = 1;
alarm $PATIENCE;
while (read(STDIN, my $count, 4) == 4) {
    alarm $PATIENCE;
    my @request;
    for (1 .. unpack 'N', $count) {
        read(STDIN, my $length, 4) == 4 or exit;
        $length = unpack 'N', $length;
        push @request, '';
        read(STDIN, $request[-1], $length) == $length or exit;
    }
    my $operation = $OPERATIONS{ shift @request };
    my @answer = $operation->(@request);
    print pack 'N (N/a*)*', scalar @answer, @answer;
    alarm $PATIENCE;
}
