# Answers exiftool.py. The exiftool command can stay open too, but it takes no bytes from a pipe,
# and it never ends if its caller is killed. A message is a list of strings, each after its length.
use strict;

BEGIN { $Image::ExifTool::configFile = '' }    # the user's own configuration changes nothing here
use Image::ExifTool;

my $PATIENCE = shift;    # seconds to wait for a request, or to spend on one

%Image::ExifTool::UserDefined = ('Image::ExifTool::XMP::Main' =>
    { lookalike => { SubDirectory => { TagTable => 'Image::ExifTool::UserDefined::lookalike' } } });
%Image::ExifTool::UserDefined::lookalike = (
    GROUPS    => { 0 => 'XMP', 1 => 'XMP-lookalike', 2 => 'Image' },
    NAMESPACE => { lookalike => 'urn:lookalike:keywords/1.0/' },
    WRITABLE  => 'string',
    map { $_ => { List => 'Bag' } } qw(Written Guessed Beside),
);

# "Group:Name" and value of each tag whose name matches. A list gives a pair for each item.
sub read_tags {
    my ($path, $bytes, $names, %options) = @_;
    my $tool = Image::ExifTool->new;
    $tool->Options(PrintConv => 0, Composite => 0, Duplicates => 1, ListJoin => undef, %options);
    $tool->ExtractInfo(length $path ? $path : \$bytes);
    my $values = $tool->{VALUE};
    # Older cameras give only a number for the lens. Working out its name is slow.
    if (!$values->{LensModel} && grep { defined $values->{$_} } qw(LensType LensIDNumber)) {
        $tool->BuildCompositeTags;
    }
    my @pairs;
    my @keys = grep { /^(?:$names)(?: \(\d+\))?$/ } keys %$values;
    for my $key (sort { $tool->{FILE_ORDER}{$a} <=> $tool->{FILE_ORDER}{$b} } @keys) {
        my ($name, $group) = (Image::ExifTool::GetTagName($key), $tool->GetGroup($key, 0));
        $group = $tool->GetGroup($key, 1) if $group eq 'XMP';
        for my $value ($tool->GetValue($key, $name eq 'LensID' ? 'PrintConv' : 'ValueConv')) {
            push @pairs, "$group:$name", ref $value eq 'SCALAR' ? $$value : $value // '';
        }
    }
    return @pairs;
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

my %OPERATIONS = (read => \&read_tags, locate => \&locate);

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
